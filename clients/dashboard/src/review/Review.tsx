import { useSignal } from "@preact/signals";
import { Ear, Trash2, UserPen } from "lucide-preact";
import { Link } from "wouter-preact";
import { navigate } from "wouter-preact/use-hash-location";
import { ReadingFigures } from "../report/ReadingFigures";
import { api } from "../server/api";
import { address } from "../server/http";
import { isAdmin, studies, zoneOf } from "../server/identity";
import type { Stream, StreamEvent, Totals } from "../server/types";
import { ExportButton } from "../studies/Export";
import { clock, figure, moment, NONE, nameOf, nameOptions } from "../ui/format";
import { Form, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { closeDialog, complain, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Heading, Notice, ResultBadge, Table } from "../ui/parts";
import { plainly } from "../ui/plainly";
import { TokenReview } from "./TokenReview";
import { WordReview } from "./WordReview";

async function loadReview(id: string) {
  const stream = await api.streams.get(id);
  const isReading = stream.mode === "reading";
  const [events, tokens, words, labels, bounds] = await Promise.all([
    api.streams.events(id, { type: ["stream_start", "sentence", "warning", "error"] }),
    isReading ? [] : api.tokens.list(id),
    isReading ? api.words.list(id) : [],
    isReading ? null : api.studies.labels(stream.study),
    isReading ? api.streams.bounds(id) : null,
  ]);
  return { stream, events, tokens, words, labels, bounds, loadedAt: Date.now() };
}

export function Review({ id }: { id: string }) {
  const loaded = useLoad(() => loadReview(id), [id]);
  return (
    <Loaded from={loaded}>
      {(value) => <StreamReview key={value.loadedAt} {...value} reload={loaded.reload} />}
    </Loaded>
  );
}

function StreamReview(props: Awaited<ReturnType<typeof loadReview>> & { reload: () => void }) {
  const { events, tokens, words, labels, bounds, reload } = props;
  const totals = useSignal(props.stream.totals);
  // A reading's reason and completeness change with its totals, so all are fetched together.
  const rescored = useLoad(
    async () =>
      bounds && totals.value !== props.stream.totals ? api.streams.get(props.stream.id) : null,
    [totals.value],
  );
  const stream = bounds
    ? (rescored.value ?? props.stream)
    : { ...props.stream, totals: totals.value };
  const onTotals = (corrected: Totals | null) => (totals.value = corrected);
  const opening = events.find((event) => event.type === "stream_start");
  const troubles = events.filter((event) => "message" in event);
  const faults = new Set(troubles.filter(({ code }) => code !== "model_mismatch").map(plainly));
  const mismatched =
    troubles.some(({ code }) => code === "model_mismatch") && stream.totals?.accuracy == null;
  return (
    <>
      <Title stream={stream} reload={reload} />
      {stream.state === "live" && (
        <Notice kind="info">
          <p>This session is still going.</p>
          <Button onClick={reload}>Show what is new</Button>
        </Notice>
      )}
      {faults.size > 0 && <Notice kind="warning">{[...faults].join(" ")}</Notice>}
      {stream.mode === "reading" && (
        <Card title={stream.title ?? "Reading"} actions={<ResultBadge stream={stream} />}>
          <ReadingFigures stream={stream} />
          {mismatched && (
            <Notice kind="warning">
              There is no rate or accuracy, because the word model does not suit this voice or
              microphone, and its marks cannot be trusted. That says nothing about the child. Check
              every word yourself, and both will appear.
            </Notice>
          )}
          {stream.audio_seconds !== null && (
            // biome-ignore lint/a11y/useMediaCaption: the marked passage below is its transcript
            <audio
              controls
              preload="metadata"
              src={address(`streams/${stream.id}/audio`)}
              aria-label="The whole reading"
            />
          )}
        </Card>
      )}
      {opening && bounds && words.length > 0 ? (
        <WordReview
          stream={stream}
          opening={opening}
          words={words}
          bounds={bounds}
          onTotals={onTotals}
        />
      ) : labels && tokens.length > 0 ? (
        <TokenReview stream={stream} tokens={tokens} labels={labels} onTotals={onTotals} />
      ) : (
        <Sentences events={events} texts={opening?.passage} />
      )}
    </>
  );
}

function Title({ stream, reload }: { stream: Stream; reload: () => void }) {
  const study = studies.value.find(({ id }) => id === stream.study);
  const home = `/study/${stream.study}/sessions`;

  function remove() {
    const warning = "Its labels, corrections and audio will be deleted for good.";
    confirm("Delete the session", warning, () =>
      api.streams.remove(stream.id).then(() => navigate(home)),
    );
  }

  async function reassign() {
    const others = (await api.speakers.list(stream.study)).filter(
      ({ id }) => id !== stream.speaker_id,
    );
    openDialog(
      "Whose session is this?",
      <Form
        submit="Move the session"
        onSubmit={(entries) =>
          api.streams.reassign(stream.id, entries.text("speaker")).then(closeDialog).then(reload)
        }
      >
        <Select label="Name" name="speaker" prompt="Choose…" options={nameOptions(others)} />
      </Form>,
    );
  }

  return (
    <Heading
      title={nameOf(stream.id, stream.speaker, stream.device)}
      above={
        <>
          <Link href={home}>{study?.name}</Link> · {moment(stream.started_at, zoneOf(stream))}
        </>
      }
    >
      {stream.speaker_id && (
        <Link class="button" href={`/person/${stream.speaker_id}`}>
          History
        </Link>
      )}
      <ExportButton path={`streams/${stream.id}`} mode={stream.mode} />
      {isAdmin.value && (
        <>
          <Button
            icon={UserPen}
            look="quiet"
            label="Move to another person"
            onClick={() => reassign().catch(complain)}
          />
          <Button icon={Trash2} look="quiet" label="Delete the session" onClick={remove} />
        </>
      )}
    </Heading>
  );
}

/** For a reading that was not followed word by word. */
function Sentences({ events, texts }: { events: StreamEvent[]; texts?: string[] | null }) {
  const sentences = events.filter((event) => event.type === "sentence");
  if (!sentences.length) {
    return (
      <Empty icon={Ear} title="Nothing was heard">
        <p>No speech was found in this session. Check the microphone before the next one.</p>
      </Empty>
    );
  }
  return (
    <Card title="Sentence by sentence">
      <Table name="List of sentences" columns={["Sentence", "At", "Syllables heard", "Expected"]}>
        {sentences.map(({ seq, index, start, syllables, expected_syllables }) => (
          <tr key={seq}>
            <td dir="auto">{texts?.[index] ?? NONE}</td>
            <td>{clock(start)}</td>
            <td>{syllables}</td>
            <td>{figure(expected_syllables)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
