import { api } from "../server/api";
import type { Prompt, PromptList, Study } from "../server/types";
import { type Entries, Form, Input, TextArea } from "../ui/forms";
import { closeDialog, openDialog } from "../ui/overlays";

const COLUMNS = ["text", "pinyin", "style", "repetitions"] as const;

/** Without a list, it makes a new one. */
export function editPrompts(study: Study, onSaved: () => void, list?: PromptList): void {
  async function save(entries: Entries) {
    const typed = entries.upload("file", "prompts");
    const { prompts } = await api.promptLists.parse(typed, study.prompt_language);
    const fields = { title: entries.text("title"), prompts };
    await (list ? api.promptLists.change(list.id, fields) : api.promptLists.add(study.id, fields));
    closeDialog();
    onSaved();
  }
  openDialog(
    list ? `Edit ${list.title}` : "New prompt list",
    <Form submit="Save the list" onSubmit={save}>
      <Input label="Title" name="title" required maxLength={200} defaultValue={list?.title} />
      <TextArea
        label="Prompts"
        name="prompts"
        defaultValue={list && textOf(list.prompts)}
        hint={`One prompt a line. ${study.prompt_hint}`}
      />
      <Input
        label="Or a file"
        name="file"
        type="file"
        accept=".csv,.tsv,.txt"
        hint="A plain list, or a CSV file with a prompt column."
      />
    </Form>,
  );
}

/** Text that reads back as the same prompts: a plain list where that holds all, else a table. */
function textOf(prompts: Prompt[]): string {
  const columns = COLUMNS.filter((column) => prompts.some((prompt) => prompt[column]));
  if (columns.length === 2 && prompts.every(({ text, pinyin }) => text === pinyin)) {
    return prompts.map(({ text }) => text).join("\n");
  }
  const cell = (text: string) => (/[",;|]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const rows = prompts.map((prompt) => columns.map((column) => cell(`${prompt[column] ?? ""}`)));
  return [columns, ...rows].map((row) => row.join(",")).join("\n");
}
