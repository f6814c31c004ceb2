import { useSignal } from "@preact/signals";
import { api } from "../server/api";
import type { Passage, PassagePreview, Text } from "../server/types";
import { count } from "../ui/format";
import { type Entries, Form, GradeInput, Input, TextArea } from "../ui/forms";
import { Button } from "../ui/parts";

interface Props {
  passage?: Passage;
  onSave: (fields: Text) => Promise<void>;
}

/** The text first, and then how it was understood, with the words whose sound was guessed. */
export function PassageEditor({ passage, onSave }: Props) {
  const checked = useSignal<{ fields: Text; preview: PassagePreview } | null>(null);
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
