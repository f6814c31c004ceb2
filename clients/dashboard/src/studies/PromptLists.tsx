import { ListMusic, Mic, Plus } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type { PromptList, Study } from "../server/types";
import { Unfinished } from "../studio/Unfinished";
import { count } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { confirm } from "../ui/overlays";
import { Button, Card, Empty, Tools } from "../ui/parts";
import { editPrompts } from "./PromptEditor";

const PROMPTS_SHOWN = 60;

export function PromptLists({ study }: { study: Study }) {
  const loaded = useLoad(() => api.promptLists.list(study.id), [study.id]);

  function remove({ id, title }: PromptList) {
    const warning = `“${title}” will be deleted. Sessions recorded from it are kept.`;
    confirm("Delete the list", warning, () => api.promptLists.remove(id).then(loaded.reload));
  }

  const add = (look?: "primary") =>
    isAdmin.value && (
      <Button icon={Plus} look={look} onClick={() => editPrompts(study, loaded.reload)}>
        Add a prompt list
      </Button>
    );
  return (
    <>
      {isAdmin.value && <Unfinished study={study} />}
      <Loaded from={loaded}>
        {(lists) =>
          lists.length ? (
            <Card title="Prompt lists" actions={add()}>
              <ul class="entries">
                {lists.map((list) => (
                  <li key={list.id}>
                    <div>
                      <h3>
                        {list.title}{" "}
                        <span class="badge">{count(list.prompts.length, "prompt")}</span>
                      </h3>
                      <p class="excerpt" lang={study.prompt_language}>
                        {list.prompts
                          .slice(0, PROMPTS_SHOWN)
                          .map(({ text, pinyin }) =>
                            text === pinyin ? text : `${text} (${pinyin})`,
                          )
                          .join("\u2003")}
                      </p>
                    </div>
                    {isAdmin.value && (
                      <div class="actions">
                        <Link class="button primary" href={`/studio/${study.id}/${list.id}`}>
                          <Mic /> Record
                        </Link>
                        <Tools
                          name={list.title}
                          onEdit={() => editPrompts(study, loaded.reload, list)}
                          onDelete={() => remove(list)}
                        />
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
    </>
  );
}
