import { Trash2 } from "lucide-preact";
import { navigate } from "wouter-preact/use-hash-location";
import { api } from "../server/api";
import { isOwner, refreshStudies } from "../server/identity";
import type { Study } from "../server/types";
import { people } from "../ui/format";
import { type Entries, Form, GradeInput, Input, Select } from "../ui/forms";
import { closeDialog, confirm, openDialog, tell } from "../ui/overlays";
import { Button, Card } from "../ui/parts";

type Draft = Partial<Study> & Pick<Study, "kind">;

const MONTHS = Array.from({ length: 12 }, (_, at) => {
  const name = new Date(2000, at).toLocaleString(undefined, { month: "long" });
  return [String(at + 1), name] as const;
});

function SchoolYear({ study }: { study: Draft }) {
  const options = [["", "Not set"] as const, ...MONTHS];
  return (
    <div class="row">
      <Select
        label="School year starts in"
        name="first"
        options={options}
        chosen={String(study.first_month ?? "")}
        hint="A percentile needs the time of the school year."
      />
      <Select
        label="School year ends in"
        name="last"
        options={options}
        chosen={String(study.last_month ?? "")}
      />
    </div>
  );
}

function TimeZone({ study }: { study: Draft }) {
  const chosen = study.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = [...new Set([chosen, ...Intl.supportedValuesOf("timeZone")])].sort();
  const options = zones.map((zone) => [zone, zone.replaceAll("_", " ")] as const);
  return <Select label="Time zone" name="zone" options={options} chosen={chosen} />;
}

function StudyFields({ study }: { study: Draft }) {
  return (
    <>
      <Input label="Name" name="name" required maxLength={200} defaultValue={study.name} />
      {study.kind === "class" ? (
        <>
          <GradeInput grade={study.grade} hint="Chooses the norms, which cover grades 1 to 6." />
          <SchoolYear study={study} />
        </>
      ) : (
        <Input
          label="Vowel inventory"
          name="vowels"
          placeholder="e, i, u"
          defaultValue={study.vowels?.join(", ")}
          hint="The finals that the model may answer with. Leave it empty for all of them."
        />
      )}
      <TimeZone study={study} />
      <Input
        label="Keep voice recordings"
        name="keep"
        type="checkbox"
        defaultChecked={study.keep_audio}
        hint="Needed to listen in review. Whoever is recorded sees that it is on."
      />
      <Input
        label="Delete sessions after (days)"
        name="days"
        type="number"
        min={1}
        defaultValue={String(study.retention_days ?? "")}
        hint="Leave it empty to keep them until you delete them."
      />
    </>
  );
}

function fieldsOf(entries: Entries): Partial<Study> {
  const vowels = entries.list("vowels").flatMap((item) => item.split(/\s+/));
  return {
    name: entries.text("name"),
    grade: entries.number("grade"),
    first_month: entries.number("first"),
    last_month: entries.number("last"),
    time_zone: entries.text("zone"),
    vowels: vowels.length ? vowels : null,
    keep_audio: entries.ticked("keep"),
    retention_days: entries.number("days"),
  };
}

export function addStudy(kind: Study["kind"]): void {
  async function add(entries: Entries) {
    const { id } = await api.studies.add({ ...fieldsOf(entries), kind });
    await refreshStudies();
    closeDialog();
    navigate(`/study/${id}`);
  }
  openDialog(
    `New ${kind}`,
    <Form submit={`Create the ${kind}`} onSubmit={add}>
      <StudyFields study={{ kind, keep_audio: kind === "study" }} />
    </Form>,
  );
}

export function Settings({ study }: { study: Study }) {
  async function save(entries: Entries) {
    await api.studies.change(study.id, fieldsOf(entries));
    await refreshStudies();
    tell("Saved.");
  }
  async function remove() {
    await api.studies.remove(study.id);
    navigate("/");
    await refreshStudies();
  }
  const everything = `its ${people(study).many}, sessions, recordings, corrections and keys`;
  return (
    <div class="stack narrow">
      <Card title="Settings">
        <Form submit="Save" onSubmit={save}>
          <StudyFields study={study} />
        </Form>
      </Card>
      {isOwner.value && study.id !== "default" && (
        <Card title={`Delete this ${study.kind}`}>
          <p>This removes {everything}.</p>
          <Button
            icon={Trash2}
            onClick={() =>
              confirm(
                `Delete the ${study.kind}`,
                `${study.name} will be deleted for good, with ${everything}.`,
                remove,
              )
            }
          >
            Delete…
          </Button>
        </Card>
      )}
    </div>
  );
}
