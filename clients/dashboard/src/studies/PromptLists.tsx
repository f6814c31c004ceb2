import { ListMusic, Mic, Plus } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type { PromptList, Study } from "../server/types";
import { count } from "../ui/format";
import { type Entries, Form, Input, TextArea } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Tools } from "../ui/parts";

const PROMPTS_SHOWN = 60;

export function PromptLists({ study }: { study: Study }) {
  const loaded = useLoad(() => api.promptLists.list(study.id), [study.id]);

  async function save(entries: Entries) {
    const { prompts } = await api.promptLists.parse(
      entries.upload("file", "prompts"),
      study.prompt_language,
    );
    await api.promptLists.add(study.id, { title: entries.text("title"), prompts, shuffle: true });
    closeDialog();
    loaded.reload();
  }

  function remove({ id, title }: PromptList) {
    const warning = `“${title}” will be deleted. Sessions recorded from it are kept.`;
    confirm("Delete the list", warning, () => api.promptLists.remove(id).then(loaded.reload));
  }

  const form = (
    <Form submit="Save the list" onSubmit={save}>
      <Input label="Title" name="title" required maxLength={200} />
      <TextArea label="Prompts" name="prompts" hint={`One prompt a line. ${study.prompt_hint}`} />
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
    <Loaded from={loaded}>
      {(lists) =>
        lists.length ? (
          <Card title="Prompt lists" actions={add()}>
            <ul class="entries">
              {lists.map((list) => (
                <li key={list.id}>
                  <div>
                    <h3>
                      {list.title} <span class="badge">{count(list.prompts.length, "prompt")}</span>
                    </h3>
                    <p class="excerpt" lang={study.prompt_language}>
                      {list.prompts
                        .slice(0, PROMPTS_SHOWN)
                        .map(({ text, pinyin }) => (text === pinyin ? text : `${text} (${pinyin})`))
                        .join("\u2003")}
                    </p>
                  </div>
                  {isAdmin.value && (
                    <div class="actions">
                      <Link class="button primary" href={`/studio/${study.id}/${list.id}`}>
                        <Mic /> Record
                      </Link>
                      <Tools name={list.title} onDelete={() => remove(list)} />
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
