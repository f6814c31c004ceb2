import { Play, Square } from "lucide-preact";
import { MINUTE, passageOptions, whoReadsWhat } from "../reader/setup";
import { api } from "../server/api";
import { isAdmin, isOwner, studies } from "../server/identity";
import type { Recorder, Study } from "../server/types";
import { moment } from "../ui/format";
import { type Entries, Form, Select } from "../ui/forms";
import { Loaded, useEvery, useLoad } from "../ui/load";
import { closeDialog, complain, openDialog } from "../ui/overlays";
import { Button, Card } from "../ui/parts";

const STATES = { listening: "Listening", waiting: "Waiting", no_microphone: "No microphone" };
const POLL_SECONDS = 2;

export function Recorders(props: { recorders: Recorder[]; onChange: () => void }) {
  // The live feed says only whether a recorder is online, and not what it is doing.
  useEvery(props.recorders.some(({ online }) => online) ? POLL_SECONDS : null, props.onChange);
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
  const study = studies.value.find(({ id }) => id === recorder.study);
  const state = recorder.health?.state as keyof typeof STATES | undefined;
  const working = online && state !== "no_microphone";
  const stop = () => api.recorders.command(device, { type: "end" }).catch(complain);
  return (
    <li class={`tile ${working ? "" : "fault"}`}>
      <header>
        <h3>{device}</h3>
        <span class={`state ${working ? "live" : ""}`}>
          {online ? (state && STATES[state]) || "Online" : "Offline"}
        </span>
      </header>
      {!online && (
        <p class="reason">
          {recorder.seen_at ? `Last seen ${moment(recorder.seen_at)}` : "Not seen yet"}. Check its
          power and network. It keeps what it hears until it is back.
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
      {isAdmin.value && working && study && (
        <div class="actions">
          <Button
            icon={Play}
            onClick={() =>
              openDialog(`A reading on ${device}`, <Start device={device} study={study} />)
            }
          >
            Start a reading
          </Button>
          <Button icon={Square} disabled={state === "waiting"} onClick={stop}>
            Stop
          </Button>
        </div>
      )}
    </li>
  );
}

function Start({ device, study }: { device: string; study: Study }) {
  const lists = useLoad(async () => {
    const [children, own, builtIn] = await Promise.all([
      api.speakers.list(study.id),
      api.passages.list(study.id),
      api.passages.builtIn(),
    ]);
    return { children, passages: [...own, ...builtIn] };
  }, []);

  async function start(entries: Entries) {
    const child = lists.value?.children.find(({ id }) => id === entries.text("child"));
    const passage = lists.value?.passages[entries.number("passage") ?? 0];
    if (!child || !passage) throw new Error(`Add the children to ${study.name}'s roster first.`);
    const reading = { type: "start", mode: "reading", limit: MINUTE };
    await api.recorders.command(device, { ...reading, ...whoReadsWhat(child, study, passage) });
    closeDialog();
  }
  return (
    <Loaded from={lists}>
      {({ children, passages }) => (
        <Form submit="Start" onSubmit={start}>
          <Select label="Child" name="child" options={children.map(({ id, name }) => [id, name])} />
          <Select label="Passage" name="passage" options={passageOptions(passages)} />
        </Form>
      )}
    </Loaded>
  );
}
