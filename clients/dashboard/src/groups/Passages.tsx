import { useSignal } from "@preact/signals";
import { BookOpen, Pencil, Plus, Trash2 } from "lucide-preact";
import { api } from "../server/api";
import type { Passage, Preview, Study, Text } from "../server/records";
import { isAdmin } from "../server/session";
import { count } from "../ui/format";
import { type Entries, Form, GradeInput, Input, TextArea } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty } from "../ui/parts";

export function Passages({ study }: { study: Study }) {
  const own = useLoad(() => api.passages.list(study.id), [study.id]);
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
      <Editor passage={passage} onSave={save} />,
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
                        <Button
                          icon={Pencil}
                          look="quiet"
                          label={`Edit ${passage.title}`}
                          onClick={() => edit(passage)}
                        />
                        <Button
                          icon={Trash2}
                          look="quiet"
                          label={`Delete ${passage.title}`}
                          onClick={() => remove(passage)}
                        />
                      </div>
                    )}
                  </li>
                ))}
              </ul>
            </Card>
          ) : (
            <Empty icon={BookOpen} title="No passages of your own yet">
              <p>Paste any text, in any language. The built-in passages are always on offer.</p>
              {add}
            </Empty>
          )
        }
      </Loaded>
      <Card title="Built-in passages">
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

function Excerpt({ passage: { title, grade, text } }: { passage: Text }) {
  return (
    <div>
      <h3>
        {title} {grade !== null && <span class="badge">Grade {grade}</span>}
      </h3>
      <p class="excerpt" dir="auto">
        {text}
      </p>
    </div>
  );
}

/** The text first, and then how it was understood, with the words whose sound was guessed. */
function Editor({
  passage,
  onSave,
}: {
  passage?: Passage;
  onSave: (fields: Text) => Promise<void>;
}) {
  const checked = useSignal<{ fields: Text; preview: Preview } | null>(null);
  const back = useSignal<Text | undefined>(passage);

  async function check(entries: Entries) {
    const fields = {
      title: entries.text("title"),
      text: entries.text("text"),
      language: entries.text("language") || null,
      grade: entries.number("grade"),
    };
    checked.value = { fields, preview: await api.passages.preview(fields) };
    back.value = fields;
  }

  if (!checked.value) {
    const draft = back.value;
    return (
      <Form key="text" submit="Continue" onSubmit={check}>
        <Input label="Title" name="title" required maxLength={200} defaultValue={draft?.title} />
        <TextArea
          label="Text"
          name="text"
          required
          dir="auto"
          rows={9}
          defaultValue={draft?.text}
          hint="A line break ends a sentence."
        />
        <div class="row">
          <GradeInput grade={draft?.grade} />
          <Input
            label="Language"
            name="language"
            defaultValue={draft?.language ?? ""}
            placeholder="en"
            hint="A code such as en, es or hi. English is followed word by word."
          />
        </div>
      </Form>
    );
  }

  const { fields, preview } = checked.value;
  const unusual = Object.keys({ ...preview.guessed, ...passage?.pronunciations });
  async function save(entries: Entries) {
    const given = unusual.map((word, at) => [word, entries.text(`word-${at}`)]);
    const pronunciations = Object.fromEntries(given.filter(([, sound]) => sound));
    await api.passages.preview({ ...fields, pronunciations });
    await onSave({ ...fields, pronunciations });
  }
  return (
    <Form key="check" submit="Save the passage" onSubmit={save}>
      <p>
        {count(preview.sentences.length, "sentence")} and{" "}
        {count(preview.sentences.flatMap(({ words }) => words).length, "word")}. Each sentence gets
        a screen of its own.
      </p>
      <ol class="sentences">
        {preview.sentences.map(({ text }) => (
          <li key={text} dir="auto">
            {text}
          </li>
        ))}
      </ol>
      {unusual.map((word, at) => (
        <Input
          key={word}
          label={`How is “${word}” said?`}
          name={`word-${at}`}
          placeholder={preview.guessed[word]}
          defaultValue={passage?.pronunciations?.[word]}
          hint="It is not in the dictionary. Spell it as it sounds, or leave the guess."
        />
      ))}
      <Button look="quiet" onClick={() => (checked.value = null)}>
        Back to the text
      </Button>
    </Form>
  );
}
