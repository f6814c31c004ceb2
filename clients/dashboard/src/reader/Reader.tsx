import { useSignal } from "@preact/signals";
import { ArrowLeft, Sparkles, Users } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { MicrophoneCheck, useMicrophone } from "../audio/MicrophoneCheck";
import type { Microphone } from "../audio/microphone";
import { AudioKept, RecordingState } from "../audio/RecordingState";
import { api } from "../server/api";
import { identity } from "../server/identity";
import type { Classroom, Text } from "../server/types";
import { inNameOrder } from "../ui/format";
import { FRESH_SECONDS, Loaded, useLoad } from "../ui/load";
import { Brand, Button, Empty } from "../ui/parts";
import { type Choice, Choices } from "./Choices";
import { Karaoke, Minute } from "./Page";
import { Reading } from "./reading";
import { whoReadsWhat } from "./setup";

type Child = Classroom["speakers"][number];

/** The children's side of a class: choose a passage, tap a name, read, and hand over. */
export function Reader({
  load,
  exit,
}: {
  load: () => Promise<Classroom>;
  exit: ComponentChildren;
}) {
  const choice = useSignal<Choice | null>(null);
  const choosing = useSignal(true);
  const picked = useSignal<Child | null>(null);
  const loaded = useLoad(
    async () => {
      const [classroom, builtIn] = await Promise.all([load(), api.passages.builtIn()]);
      return { ...classroom, texts: [...classroom.passages, ...builtIn] as Text[] };
    },
    [],
    picked.value ? undefined : FRESH_SECONDS,
  );

  function pick(child: Child | null) {
    picked.value = child;
    // The teacher may have changed the roster, or whether audio is kept.
    loaded.reload();
  }

  function choose(chosen: Choice) {
    choice.value = chosen;
    choosing.value = false;
  }

  const child = loaded.value?.speakers.find(({ id }) => id === picked.value?.id) ?? picked.value;
  if (loaded.value && choice.value && child) {
    return (
      <Turn
        classroom={loaded.value}
        choice={choice.value}
        child={child}
        onDone={() => pick(null)}
      />
    );
  }
  return (
    <main class="stage">
      <header class="stage-bar">
        <Brand />
        {identity.value?.role === "tablet" && <span class="badge">{identity.value.name}</span>}
        {!choosing.value ? (
          <Button icon={ArrowLeft} look="quiet" onClick={() => (choosing.value = true)}>
            Change the passage
          </Button>
        ) : (
          exit
        )}
      </header>
      <Loaded from={loaded}>
        {({ study, speakers, texts }) =>
          !choosing.value ? (
            <div class="centre">
              <h1>Who is reading?</h1>
              <Names speakers={speakers} onPick={pick} />
            </div>
          ) : (
            <div class="centre narrow">
              <h1>{study.name}</h1>
              <Choices passages={texts} last={choice.value} onChoose={choose} />
              {identity.value?.open && (
                <small>
                  Tonelark has no keys yet, so a child could leave this page and see results. To
                  prevent that, make yourself one under Keys.
                </small>
              )}
            </div>
          )
        }
      </Loaded>
    </main>
  );
}

function Names(props: { speakers: Child[]; onPick: (child: Child | null) => void }) {
  if (!props.speakers.length) {
    return (
      <Empty icon={Users} title="This class has no names yet">
        <p>Ask your teacher to add the children on the class's Roster page.</p>
        <Button onClick={() => props.onPick(null)}>Look again</Button>
      </Empty>
    );
  }
  return (
    <div class="names">
      {inNameOrder(props.speakers).map((child) => (
        <Button key={child.id} onClick={() => props.onPick(child)}>
          {child.name}
        </Button>
      ))}
    </div>
  );
}

interface TurnProps {
  classroom: Classroom;
  choice: Choice;
  child: Child;
  onDone: () => void;
}

function Turn({ classroom: { study }, choice, child, onDone }: TurnProps) {
  const { passage, activity, wordsPerMinute, limit } = choice;
  const access = useMicrophone();
  const reading = useSignal<Reading | null>(null);
  const preview = useLoad(() => api.passages.preview(passage), []);
  useEffect(() => void access.open(), []);

  function begin(microphone: Microphone) {
    if (!preview.value) return;
    const { sentences, paragraphs, language } = preview.value;
    const { keep_audio } = study;
    const start = {
      ...whoReadsWhat(child, study, passage),
      language,
      keep_audio,
      limit: activity === "minute" ? limit : null,
    };
    reading.value = new Reading(microphone, {
      activity,
      wordsPerMinute,
      sentences,
      paragraphs,
      start,
    });
  }

  const now = reading.value;
  return (
    <main class="stage">
      <header class="stage-bar">
        <AudioKept kept={(now?.lesson.start ?? study).keep_audio} />
        {!now?.uplink.stopped.value && (
          <Button look="quiet" onClick={now ? () => now.uplink.end() : onDone}>
            {now ? "Stop" : "That is not me"}
          </Button>
        )}
      </header>
      {now && (
        <RecordingState
          uplink={now.uplink}
          waiting={`The network is away for a moment. Keep this page open: nothing is lost.${activity === "follow" && !now.uplink.stopped.value ? " Press Next after each sentence." : ""}`}
        />
      )}
      {!now ? (
        <div class="centre narrow">
          <h1>Hello, {child.name}!</h1>
          <Loaded from={preview}>
            {() => <MicrophoneCheck access={access} start="Start reading" onStart={begin} />}
          </Loaded>
        </div>
      ) : now.uplink.problem.value ? (
        <div class="centre thanks">
          <h1>Please ask your teacher, {child.name}.</h1>
          <p>You did nothing wrong.</p>
          <Button look="primary" disabled={!now.uplink.over.value} onClick={onDone}>
            Start again
          </Button>
        </div>
      ) : now.uplink.stopped.value ? (
        <div class="centre thanks">
          <Sparkles />
          <h1>Thank you for reading, {child.name}!</h1>
          <p>Every time you read, you get a little stronger.</p>
          <Button look="primary" disabled={!now.uplink.over.value} onClick={onDone}>
            {now.uplink.over.value ? "Next reader" : "Saving…"}
          </Button>
        </div>
      ) : (
        <>
          <h1
            class={
              activity === "minute" && now.lesson.paragraphs[0]?.scored ? "passage-title" : "unseen"
            }
          >
            {passage.title}
          </h1>
          {activity === "minute" ? <Minute reading={now} /> : <Karaoke reading={now} />}
        </>
      )}
    </main>
  );
}
