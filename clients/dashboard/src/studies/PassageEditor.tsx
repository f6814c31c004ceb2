import { useSignal } from "@preact/signals";
import { api } from "../server/api";
import type { Passage, PassagePreview, Task, Text } from "../server/types";
import { count, TASKS } from "../ui/format";
import { type Entries, Form, GradeInput, Input, Select, TextArea } from "../ui/forms";
import { Button, Notice } from "../ui/parts";

interface Props {
  study: string;
  passage?: Passage;
  onSave: (fields: Text) => Promise<void>;
}

/** The text first, and then how it was understood, with the words whose sound was guessed. */
export function PassageEditor({ study, passage, onSave }: Props) {
  const checked = useSignal<{ fields: Text; preview: PassagePreview } | null>(null);
  const back = useSignal<Text | undefined>(passage);

  const problem = useSignal("");
  const attempt = (action: Promise<void>) =>
    action.then(
      () => (problem.value = ""),
      (error: Error) => (problem.value = error.message),
    );
  const notice = problem.value && <Notice kind="problem">{problem}</Notice>;

  async function load({ files, form }: HTMLInputElement) {
    const file = files?.[0];
    if (!file || !form) return;
    const field = (name: string) => form.elements.namedItem(name) as HTMLInputElement;
    field("text").value = (await api.passages.read(study, file)).text;
    field("title").value ||= file.name.replace(/\.[^.]*$/, "").slice(0, 200);
  }

  async function check(entries: Entries) {
    const fields = {
      title: entries.text("title"),
      text: entries.text("text"),
      language: entries.text("language") || null,
      grade: entries.number("grade"),
      task: entries.text("task") as Task,
    };
    checked.value = { fields, preview: await api.passages.preview(fields) };
    back.value = fields;
  }

  if (!checked.value) {
    const draft = back.value;
    return (
      <Form key="text" submit="Continue" onSubmit={check}>
        <Input label="Title" name="title" required maxLength={200} defaultValue={draft?.title} />
        <Select
          label="Kind"
          name="task"
          options={Object.entries(TASKS)}
          chosen={draft?.task ?? "passage"}
        />
        <Input
          label="Load a file"
          type="file"
          accept=".txt,.docx,.rtf,.pdf,.srt,.vtt"
          hint="Word, RTF, PDF, subtitles or a plain file. Or type or paste below."
          onChange={({ currentTarget }) => attempt(load(currentTarget))}
        />
        {notice}
        <TextArea
          label="Text"
          name="text"
          required
          dir="auto"
          rows={9}
          defaultValue={draft?.text}
          hint="Titles, bylines and word counts can stay in. The next step shows what is scored."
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
  async function setScored(line: number, scored: boolean) {
    const changed = await api.passages.preview(fields, [line, scored]);
    back.value = { ...fields, text: changed.text };
    checked.value = { fields: back.value, preview: changed };
  }
  const sentences = preview.sentences.filter(({ scored }) => scored > 0);
  const words = sentences.reduce((sum, { scored }) => sum + scored, 0);
  async function save(entries: Entries) {
    const given = unusual.map((word, at) => [word, entries.text(`word-${at}`)]);
    const pronunciations = Object.fromEntries(given.filter(([, sound]) => sound));
    await api.passages.preview({ ...fields, pronunciations });
    await onSave({ ...fields, pronunciations });
  }
  return (
    <Form key="check" submit="Save the passage" onSubmit={save}>
      <p>
        {fields.task === "passage"
          ? `${count(sentences.length, "sentence")} and ${count(words, "word")}`
          : count(words, "item")}{" "}
        will be scored. Tick or clear a line to change that.
      </p>
      <ul class="lines">
        {preview.lines.map(({ index, text, scored, label }) => (
          <li key={index}>
            <label class={scored ? "" : "muted"} dir="auto">
              <input
                type="checkbox"
                checked={scored}
                onChange={() => attempt(setScored(index, !scored))}
              />
              <span>
                {label && <i class="muted">{label}</i>}
                {text.slice(label.length)}
              </span>
            </label>
          </li>
        ))}
      </ul>
      {notice}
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
