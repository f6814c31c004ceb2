import { Play, Square, Trash2 } from "lucide-preact";
import { MINUTE, passageOptions, textsOf, whoReadsWhat } from "../reader/setup";
import { api } from "../server/api";
import { isAdmin, isOwner, studies } from "../server/identity";
import type { Recorder, Study } from "../server/types";
import { moment, nameOptions } from "../ui/format";
import { type Entries, Form, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, complain, confirm, openDialog } from "../ui/overlays";
import { Button, Card } from "../ui/parts";
import { readingOn, start, stop } from "./commands";

const STATES = { listening: "Listening", waiting: "Waiting", no_microphone: "No microphone" };

interface Props {
  recorders: Recorder[];
  /** The devices that are sending audio to the service, whatever the broker says of them. */
  sending: (string | undefined)[];
  onChange: () => void;
}

export function Recorders(props: Props) {
  if (!props.recorders.length) return null;
  return (
    <Card title="Recorders">
      <ul class="tiles">
        {props.recorders.map((recorder) => (
          <RecorderTile key={recorder.device} recorder={recorder} {...props} />
        ))}
      </ul>
    </Card>
  );
}

function RecorderTile({ recorder, sending, onChange }: Props & { recorder: Recorder }) {
  const { device, online } = recorder;
  const study = studies.value.find(({ id }) => id === recorder.study);
  const state = recorder.health?.state as keyof typeof STATES | undefined;
  const working = online && state !== "no_microphone";
  const unlinked = !online && sending.includes(device);
  function remove() {
    const warning = `${device} leaves this list until it is switched on again. Its sessions stay.`;
    confirm("Remove the recorder", warning, () => api.recorders.remove(device).then(onChange));
  }
  return (
    <li class={`tile ${working ? "" : "fault"}`}>
      <header>
        <h3>{device}</h3>
        <span class={`state ${working ? "live" : ""}`}>
          {online ? (state && STATES[state]) || "Online" : unlinked ? "Listening" : "Offline"}
        </span>
      </header>
      {unlinked && (
        <p class="reason">It is recording, but cannot be started or stopped from here.</p>
      )}
      {!online && !unlinked && (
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
      {isOwner.value && !online && !unlinked && (
        <div class="actions">
          <Button icon={Trash2} label={`Remove ${device}`} onClick={remove}>
            Remove
          </Button>
        </div>
      )}
      {isAdmin.value && working && study && (
        <div class="actions">
          <Button
            icon={Play}
            onClick={() =>
              openDialog(`A reading on ${device}`, <Start recorder={recorder} study={study} />)
            }
          >
            Start a reading
          </Button>
          <Button
            icon={Square}
            disabled={state === "waiting"}
            onClick={() => stop(recorder).then(onChange, complain)}
          >
            Stop
          </Button>
        </div>
      )}
    </li>
  );
}

function Start({ recorder, study }: { recorder: Recorder; study: Study }) {
  const lists = useLoad(() => Promise.all([api.speakers.list(study.id), textsOf(study.id)]), []);

  async function submit(entries: Entries) {
    const child = lists.value?.[0].find(({ id }) => id === entries.text("child"));
    const passage = lists.value?.[1][entries.number("passage") ?? 0];
    if (!child || !passage) return;
    const reading = { mode: "reading", limit: MINUTE, ...whoReadsWhat(child, study, passage) };
    const other = await readingOn(recorder);
    if (other) {
      const warning = `${other.speaker} is still reading on ${recorder.device}. That reading would be cut off.`;
      confirm("End it and start", warning, () => start(recorder, reading));
    } else await start(recorder, reading).then(closeDialog);
  }
  return (
    <Loaded from={lists}>
      {([children, passages]) =>
        children.length ? (
          <Form submit="Start" onSubmit={submit}>
            <Select label="Child" name="child" prompt="Choose…" options={nameOptions(children)} />
            <Select label="Passage" name="passage" options={passageOptions(passages)} />
          </Form>
        ) : (
          <p>Add the children to {study.name}'s roster first.</p>
        )
      }
    </Loaded>
  );
}
