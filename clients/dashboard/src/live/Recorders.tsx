import { Play, Square } from "lucide-preact";
import { passageOptions } from "../reader/Choices";
import { api } from "../server/api";
import type { Recorder } from "../server/records";
import { isAdmin, isOwner, studies } from "../server/session";
import { moment } from "../ui/format";
import { Form, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, complain, openDialog, tell } from "../ui/overlays";
import { Button, Card } from "../ui/parts";

export function Recorders(props: { recorders: Recorder[]; onChange: () => void }) {
  if (!props.recorders.length) return null;
  return (
    <Card title="Recorders">
      <ul class="tiles">
        {props.recorders.map((recorder) => (
          <RecorderTile key={recorder.device} recorder={recorder} onChange={props.onChange} />
        ))}
      </ul>
    </Card>
  );
}

function RecorderTile({ recorder, onChange }: { recorder: Recorder; onChange: () => void }) {
  const { device, online } = recorder;
  const stop = () =>
    api.recorders
      .command(device, { type: "end" })
      .then(() => tell(`Asked ${device} to stop.`), complain);
  return (
    <li class={`tile ${online ? "" : "fault"}`}>
      <header>
        <h3>{device}</h3>
        <span class={`state ${online ? "live" : ""}`}>{online ? "Online" : "Offline"}</span>
      </header>
      {!online && (
        <p class="reason">
          Last seen {moment(recorder.seen_at)}. Check its power and network. It keeps what it hears
          until it is back.
        </p>
      )}
      {isOwner.value && (
        <Select
          label="Belongs to"
          value={recorder.study}
          options={studies.value.map(({ id, name }) => [id, name])}
          onChoose={(study) => api.recorders.move(device, study).then(onChange, complain)}
        />
      )}
      {isAdmin.value && online && (
        <div class="actions">
          <Button
            icon={Play}
            onClick={() => openDialog(`A reading on ${device}`, <Start recorder={recorder} />)}
          >
            Start a reading
          </Button>
          <Button icon={Square} onClick={stop}>
            Stop
          </Button>
        </div>
      )}
    </li>
  );
}

function Start({ recorder: { device, study } }: { recorder: Recorder }) {
  const lists = useLoad(async () => {
    const [children, own, builtIn] = await Promise.all([
      api.speakers.list(study),
      api.passages.list(study),
      api.passages.builtIn(),
    ]);
    return { children, passages: [...own, ...builtIn] };
  }, [study]);
  return (
    <Loaded from={lists}>
      {({ children, passages }) => (
        <Form
          submit="Start"
          onSubmit={async (entries) => {
            const child = children.find(({ id }) => id === entries.text("child"));
            const { text, language, syllables, pronunciations, title } =
              passages[entries.number("passage") ?? 0] ?? {};
            const who = { speaker: child?.name, grade: child?.grade };
            const what = { text, language, syllables, pronunciations, title };
            await api.recorders.command(device, {
              type: "start",
              mode: "reading",
              ...who,
              ...what,
            });
            closeDialog();
          }}
        >
          <Select label="Child" name="child" options={children.map(({ id, name }) => [id, name])} />
          <Select label="Passage" name="passage" options={passageOptions(passages)} />
        </Form>
      )}
    </Loaded>
  );
}
