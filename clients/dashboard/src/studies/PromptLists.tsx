import { ListMusic, Mic, Plus } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import type { Script, Study } from "../server/records";
import { isAdmin } from "../server/session";
import { count } from "../ui/format";
import { type Entries, Form, Input, TextArea } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Tools } from "../ui/parts";

const PROMPTS_SHOWN = 60;

export function Scripts({ study }: { study: Study }) {
  const scripts = useLoad(() => api.scripts.list(study.id), [study.id]);

  async function save(entries: Entries) {
    const { prompts } = await api.scripts.parse(entries.upload("file", "prompts"));
    await api.scripts.add(study.id, { title: entries.text("title"), prompts, shuffle: true });
    closeDialog();
    scripts.reload();
  }

  function remove({ id, title }: Script) {
    const warning = `“${title}” will be deleted. Sessions recorded from it are kept.`;
    confirm("Delete the list", warning, () => api.scripts.remove(id).then(scripts.reload));
  }

  const form = (
    <Form submit="Save the list" onSubmit={save}>
      <Input label="Title" name="title" required maxLength={200} />
      <TextArea
        label="Prompts"
        name="prompts"
        placeholder={"mā\nma2\n马"}
        hint="One syllable a line: pinyin with a tone mark or digit, or a character."
      />
      <Input
        label="Or a file"
        name="file"
        type="file"
        accept=".csv,.tsv,.txt"
        hint="A plain list, or a CSV file with a prompt column."
      />
    </Form>
  );
  const add = (look?: "primary") =>
    isAdmin.value && (
      <Button icon={Plus} look={look} onClick={() => openDialog("New prompt list", form)}>
        Add a prompt list
      </Button>
    );
  return (
    <Loaded from={scripts}>
      {(lists) =>
        lists.length ? (
          <Card title="Prompt lists" actions={add()}>
            <ul class="entries">
              {lists.map((script) => (
                <li key={script.id}>
                  <div>
                    <h3>
                      {script.title}{" "}
                      <span class="badge">{count(script.prompts.length, "prompt")}</span>
                    </h3>
                    <p class="excerpt" lang="zh">
                      {script.prompts
                        .slice(0, PROMPTS_SHOWN)
                        .map(({ text, pinyin }) =>
                          /\p{Script=Han}/u.test(text) ? `${text} (${pinyin})` : text,
                        )
                        .join("\u2003")}
                    </p>
                  </div>
                  {isAdmin.value && (
                    <div class="actions">
                      <Link class="button primary" href={`/studio/${study.id}/${script.id}`}>
                        <Mic /> Record
                      </Link>
                      <Tools name={script.title} onDelete={() => remove(script)} />
                    </div>
                  )}
                </li>
              ))}
            </ul>
          </Card>
        ) : (
          <Empty icon={ListMusic} title="Start with a prompt list">
            <p>Type or load the syllables that your speakers will say. Then record them here.</p>
            {add("primary")}
          </Empty>
        )
      }
    </Loaded>
  );
}
