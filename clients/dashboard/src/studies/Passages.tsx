import { BookOpen, Plus } from "lucide-preact";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type { Passage, Study, Text } from "../server/types";
import { TASKS } from "../ui/format";
import { FRESH_SECONDS, Loaded, useLoad } from "../ui/load";
import { closeDialog, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Tools } from "../ui/parts";
import { PassageEditor } from "./PassageEditor";

export function Passages({ study }: { study: Study }) {
  const own = useLoad(() => api.passages.list(study.id), [study.id], FRESH_SECONDS);
  const builtIn = useLoad(api.passages.builtIn, []);

  function edit(passage?: Passage) {
    async function save(fields: Text) {
      await (passage
        ? api.passages.change(passage.id, fields)
        : api.passages.add(study.id, fields));
      closeDialog();
      own.reload();
    }
    openDialog(
      passage ? "Edit the passage" : "New passage",
      <PassageEditor study={study.id} passage={passage} onSave={save} />,
    );
  }

  function remove({ id, title }: Passage) {
    const warning = `“${title}” will be deleted. Earlier readings of it are kept.`;
    confirm("Delete the passage", warning, () => api.passages.remove(id).then(own.reload));
  }

  const add = isAdmin.value && (
    <Button icon={Plus} look="primary" onClick={() => edit()}>
      Add a passage
    </Button>
  );
  return (
    <>
      <Loaded from={own}>
        {(passages) =>
          passages.length ? (
            <Card title="Your passages" actions={add}>
              <ul class="entries">
                {passages.map((passage) => (
                  <li key={passage.id}>
                    <Excerpt passage={passage} />
                    {isAdmin.value && (
                      <div class="actions">
                        <Tools
                          name={passage.title}
                          onEdit={() => edit(passage)}
                          onDelete={() => remove(passage)}
                        />
                      </div>
                    )}
                  </li>
                ))}
              </ul>
            </Card>
          ) : (
            <Empty icon={BookOpen} title="No passages of your own yet">
              <p>
                Paste a text or a list, in any language, or load a document. The built-in passages
                are always on offer.
              </p>
              {add}
            </Empty>
          )
        }
      </Loaded>
      <Card title="Built-in passages and lists">
        <ul class="entries">
          {builtIn.value?.map((passage) => (
            <li key={passage.title}>
              <Excerpt passage={passage} />
            </li>
          ))}
        </ul>
      </Card>
    </>
  );
}

function Excerpt({ passage: { title, grade, text, task } }: { passage: Text }) {
  return (
    <div>
      <h3>
        {title}{" "}
        {task !== "passage" ? (
          <span class="badge">{TASKS[task]}</span>
        ) : (
          grade !== null && <span class="badge">Grade {grade}</span>
        )}
      </h3>
      <p class="excerpt" dir="auto">
        {text}
      </p>
    </div>
  );
}
