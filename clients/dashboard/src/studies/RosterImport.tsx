import { useSignal } from "@preact/signals";
import { api } from "../server/api";
import type { RosterColumn, RosterPlan, RosterRow, Speaker, Study } from "../server/types";
import { count, NONE, nameOptions, people } from "../ui/format";
import { type Entries, Form, Input, Select, TextArea } from "../ui/forms";
import { useLoad } from "../ui/load";
import { closeDialog, openDialog, tell } from "../ui/overlays";
import { Notice, Table } from "../ui/parts";

const HOLDS: Record<RosterColumn["holds"], string> = {
  name: "Name",
  first_name: "First name",
  last_name: "Last name",
  grade: "Grade",
  id: "Id",
  class: "Class or section",
  ignore: "Not needed",
};
const ACTIONS: Record<RosterRow["action"], [name: string, look: string]> = {
  add: ["Added", "correct"],
  change: ["Changed", "missed"],
  keep: ["No change", ""],
  skip: ["Left out", ""],
  ask: ["Please choose", "incorrect"],
};
const SEPARATORS = {
  ",": "Commas",
  ";": "Semicolons",
  "\t": "Tabs",
  none: "Nothing: one name a line",
};
const ENCODINGS = {
  utf_8: "Unicode",
  cp1252: "Western European",
  mac_roman: "Western European (Mac)",
  cp1250: "Central European",
  cp1254: "Turkish",
  cp1251: "Cyrillic",
  cp1256: "Arabic",
  gb18030: "Chinese, simplified",
  cp950: "Chinese, traditional",
  cp932: "Japanese",
  cp949: "Korean",
};
/** Beyond these, only the rows that need or have an answer are listed. */
const ROWS_SHOWN = 200;

type Choices = Partial<Record<"separator" | "encoding" | "group", string>> & {
  column?: string[];
  answers?: Record<number, string>;
};

export function addNames(study: Study, onAdded: () => void): void {
  async function check(entries: Entries) {
    const file = entries.upload("file", "names");
    const known = await api.speakers.list(study.id);
    openDialog("Check the list", <Check {...{ study, file, known, onAdded }} />, "wide");
  }
  openDialog(
    `Add ${people(study).many}`,
    <Form submit="Continue" onSubmit={check}>
      <TextArea
        label="Names"
        name="names"
        hint="One a line. You can paste rows from a spreadsheet."
      />
      <Input
        label="Or a roster file"
        name="file"
        type="file"
        accept=".xlsx,.csv,.tsv,.txt"
        hint="An Excel or CSV file. You see what would change before anything does."
      />
    </Form>,
  );
}

function Check(props: { study: Study; file: Blob; known: Speaker[]; onAdded: () => void }) {
  const { study, file, known } = props;
  const choices = useSignal<Choices>({});
  const { answers = {}, ...layout } = choices.value;
  const query = { ...layout, row: Object.entries(answers).map((pair) => pair.join(":")) };
  const { value: plan, problem } = useLoad(
    () => api.speakers.preview(study.id, file, query),
    [choices.value],
  );
  const choose = (changes: Choices) => (choices.value = { ...choices.value, ...changes });

  async function enrol() {
    const { added, updated } = await api.speakers.import(study.id, file, query);
    closeDialog();
    tell(`${added} added, ${updated} already here.`);
    props.onAdded();
  }

  const reading = (label: string, name: "separator" | "encoding", options: object) => (
    <Select
      label={label}
      value={layout[name] ?? ""}
      options={[["", "As found"], ...Object.entries(options)]}
      onChoose={(value) => choose({ [name]: value, column: undefined, answers: {} })}
    />
  );
  return (
    <Form submit="Import" onSubmit={enrol}>
      {problem && <Notice kind="problem">{problem.message}</Notice>}
      {plan && <Columns plan={plan} onChoose={(changes) => choose({ ...changes, answers: {} })} />}
      <details open={Boolean(problem)}>
        <summary>The columns or the letters look wrong</summary>
        <div class="row">
          {reading("Columns are divided by", "separator", SEPARATORS)}
          {reading("Encoding", "encoding", ENCODINGS)}
        </div>
      </details>
      {plan?.question && <Notice kind="warning">{plan.question}</Notice>}
      {plan && !plan.question && (
        <Rows
          plan={plan}
          known={known}
          answers={answers}
          onAnswer={(line, answer) => {
            const { [line]: _, ...others } = answers;
            choose({ answers: answer ? { ...others, [line]: answer } : others });
          }}
        />
      )}
    </Form>
  );
}

function Columns({ plan, onChoose }: { plan: RosterPlan; onChoose: (changes: Choices) => void }) {
  const { columns, classes } = plan;
  return (
    <div class="fields">
      {columns.map(({ holds, heading, examples }, place) => (
        <Select
          key={place}
          label={`Column ${place + 1}${heading ? `: ${heading}` : ""}`}
          hint={examples.filter(Boolean).join(" · ")}
          value={holds}
          options={Object.entries(HOLDS)}
          onChoose={(chosen) =>
            onChoose({
              column: columns.map((each, at) => (at === place ? chosen : each.holds)),
              group: undefined,
            })
          }
        />
      ))}
      {classes.length > 0 && (
        <Select
          label="Take the rows of"
          prompt="Choose a class…"
          value={plan.chosen_class ?? ""}
          options={classes.map((name) => [name, name])}
          onChoose={(group) => onChoose({ group })}
        />
      )}
    </div>
  );
}

interface RowsProps {
  plan: RosterPlan;
  known: Speaker[];
  answers: Record<number, string>;
  onAnswer: (line: number, answer: string) => void;
}

function Rows({ plan: { rows, absent }, known, answers, onAnswer }: RowsProps) {
  const all = (action: RosterRow["action"]) => rows.filter((row) => row.action === action).length;
  const shown = rows.filter((row, at) => at < ROWS_SHOWN || row.question || answers[row.line]);
  const options = [
    ["new", "Someone new"] as const,
    ["skip", "Leave out"] as const,
    ...nameOptions(known).map(([id, name]) => [id, `Same as ${name}`] as const),
  ];
  return (
    <>
      <p role="status">
        <b>
          {all("add")} to add, {all("change")} to change, {all("keep")} unchanged
          {all("ask") > 0 && `, ${count(all("ask"), "question")}`}.
        </b>
      </p>
      <Table name="Rows of the roster" columns={["Name", "Grade", "Id", "Outcome", "Who is it?"]}>
        {shown.map(({ line, action, speaker, question, ...row }) => {
          const [outcome, look] = ACTIONS[action];
          const cell = (field: "name" | "grade" | "code") => (
            <>
              {speaker?.[field] != null && speaker[field] !== row[field] && `${speaker[field]} → `}
              {row[field] ?? NONE}
            </>
          );
          return (
            <tr key={line}>
              <th scope="row">{cell("name")}</th>
              <td>{cell("grade")}</td>
              <td>{cell("code")}</td>
              <td>
                <span class={`badge ${look}`}>{outcome}</span>
              </td>
              <td>
                <Select
                  bare
                  label={`Who is on line ${line}?`}
                  hint={question ?? undefined}
                  prompt={question ? "Choose…" : undefined}
                  value={question ? "" : (answers[line] ?? speaker?.id ?? "new")}
                  options={options}
                  onChoose={(answer) => onAnswer(line, answer)}
                />
              </td>
            </tr>
          );
        })}
      </Table>
      {shown.length < rows.length && (
        <small>And {count(rows.length - shown.length, "row")} more.</small>
      )}
      {absent.length > 0 && (
        <small>
          Not on this list, and left as they are: {absent.map(({ name }) => name).join(", ")}.
        </small>
      )}
    </>
  );
}
