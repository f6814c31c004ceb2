import { useComputed, useSignal } from "@preact/signals";
import {
  AppWindow,
  Maximize,
  Minimize,
  Pause,
  Play,
  RotateCcw,
  SkipForward,
  Square,
} from "lucide-preact";
import { Link } from "wouter-preact";
import { AudioKept, RecordingState } from "../audio/RecordingState";
import { TokenPlots } from "../plots/TokenPlots";
import { ExportButton } from "../studies/Export";
import { clock, count } from "../ui/format";
import { useKeys } from "../ui/keyboard";
import { Button, Card, Heading, Notice } from "../ui/parts";
import { plainly } from "../ui/plainly";
import { outcomeOf } from "./queue";
import type { Run } from "./run";
import { Scope } from "./Scope";
import { cueOf, openSpeakerWindow, SpeakerScreen, useSpeakerWindow } from "./SpeakerScreen";
import { Items, Takes } from "./Takes";

const WARNING_SECONDS = 10;

export function Experimenter({ run, study }: { run: Run; study: string }) {
  const { uplink, plan } = run;
  const alone = useSignal(false);
  const elapsed = useComputed(() => clock(uplink.seconds.value));
  const warning = useComputed(() => {
    const last = run.warning.value;
    return last && uplink.seconds.value < last.time + WARNING_SECONDS ? plainly(last) : null;
  });
  const stopped = uplink.stopped.value;
  const paused = uplink.paused.value;
  const complete = !run.queue.value.length;
  const toggleView = () => (alone.value = !alone.value);
  const speakerOnly = alone.value && !stopped;
  useSpeakerWindow(run);
  useKeys(stopped ? {} : { ...run.keys, f: toggleView });

  return (
    <main class={speakerOnly ? "stage" : "page studio"}>
      {speakerOnly ? (
        <header class="stage-bar">
          <h1 class="unseen">Speaker's screen</h1>
          <AudioKept kept={plan.keep_audio} />
          <Button
            icon={Minimize}
            look="quiet"
            label="Experimenter's view (F)"
            onClick={toggleView}
          />
        </header>
      ) : (
        <Heading title={plan.speaker} above={plan.title}>
          <AudioKept kept={plan.keep_audio} />
          <span class="timer">{elapsed}</span>
          {!stopped && (
            <Button
              icon={Square}
              look={complete ? "primary" : undefined}
              onClick={() => uplink.end()}
            >
              Finish
            </Button>
          )}
        </Heading>
      )}
      <RecordingState
        uplink={uplink}
        waiting="The connection is down. Keep this page open: the audio is safe here, and the session goes on by itself."
      />
      {speakerOnly ? (
        <SpeakerScreen cue={cueOf(run)} />
      ) : (
        <>
          {stopped ? (
            <Ending run={run} study={study} />
          ) : (
            <div class="desk">
              <Card
                title="Speaker's screen"
                actions={
                  <>
                    <Button
                      icon={AppWindow}
                      look="quiet"
                      label="Open in its own window"
                      onClick={openSpeakerWindow}
                    />
                    <Button
                      icon={Maximize}
                      look="quiet"
                      label="Speaker's view (F)"
                      onClick={toggleView}
                    />
                  </>
                }
              >
                <SpeakerScreen cue={cueOf(run)} />
                <div class="actions">
                  <Button icon={paused ? Play : Pause} disabled={complete} onClick={run.keys.p}>
                    {paused ? "Go on" : "Pause"} <kbd>P</kbd>
                  </Button>
                  <Button icon={RotateCcw} onClick={run.keys.r}>
                    Redo <kbd>R</kbd>
                  </Button>
                  <Button icon={SkipForward} disabled={complete} onClick={run.keys.s}>
                    Skip <kbd>S</kbd>
                  </Button>
                </div>
              </Card>
              <Scope run={run} />
            </div>
          )}
          {!stopped && complete && (
            <Notice kind="info">
              That was the last prompt, and the recording is paused. Choose Finish, or Redo.
            </Notice>
          )}
          {!stopped && warning.value && <Notice kind="warning">{warning}</Notice>}
          <div class="halves">
            <Takes run={run} />
            <Items run={run} />
          </div>
          <Plots run={run} />
        </>
      )}
    </main>
  );
}

function Ending({ run, study }: { run: Run; study: string }) {
  const { state, stream } = run.uplink;
  const saving = !run.uplink.over.value || run.backlog.size.value > 0;
  const kept = run.slots.filter((slot) => outcomeOf(slot) === "kept").length;
  const title = state.value === "failed" ? "The session stopped" : "Session saved";
  return (
    <Card title={saving ? "Saving…" : title}>
      <p>
        {kept} of {count(run.slots.length, "prompt")} have a good take. Every take is stored.
        {run.queue.value.length > 0 && " You can go on with the rest from the study's Studio tab."}
      </p>
      {!saving && (
        <div class="actions">
          {stream && (
            <>
              <Link class="button primary" href={`/review/${stream}`}>
                Review the tokens
              </Link>
              <ExportButton path={`streams/${stream}`} mode="tokens" />
            </>
          )}
          <Link class="button" href={`/study/${study}`}>
            Back to the study
          </Link>
        </div>
      )}
    </Card>
  );
}

function Plots({ run }: { run: Run }) {
  const { speaker } = run.plan;
  const tokens = useComputed(() =>
    run.heard.value
      .filter(({ take }) => take?.verdict === "kept")
      .map(({ token }) => ({ ...token, speaker })),
  ).value;
  return tokens.length ? <TokenPlots tokens={tokens} /> : null;
}
