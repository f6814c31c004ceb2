import { effect, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Run } from "./run";

/** All that a speaker sees: never a label, nor why a prompt has come back. */
interface Cue {
  prompt?: string;
  language?: string;
  style?: string | null;
  note?: string;
  share: number;
}

const CHANNEL = "tonelark-speaker";
const WAITING: Cue = { note: "The session will begin in a moment.", share: 0 };

export function cueOf(run: Run): Cue {
  const share = run.done / run.slots.length;
  const style = run.queue.value[0]?.style;
  if (run.uplink.problem.value) return { note: "One moment, please.", share };
  if (run.uplink.stopped.value) return { note: "That was the last one. Thank you!", share };
  if (run.uplink.paused.value) return { note: "Take a short rest.", style, share };
  if (run.uplink.state.value !== "live") return { note: "One moment, please.", share };
  const prompt = run.shown.value?.prompt.text;
  if (!prompt && run.newStyle) return { note: `Now in this style: ${style}`, share };
  return { prompt, language: run.plan.language, style, share };
}

/** Keeps the speaker's own window, if there is one, in step with a session. */
export function useSpeakerWindow(run: Run): void {
  useEffect(() => {
    const channel = new BroadcastChannel(CHANNEL);
    const post = () => channel.postMessage(cueOf(run));
    channel.onmessage = ({ data }) => data === "hello" && post();
    const stop = effect(post);
    return () => {
      stop();
      channel.postMessage(WAITING);
      channel.close();
    };
  }, [run]);
}

export function openSpeakerWindow(): void {
  open("#/speaker", CHANNEL, "popup,width=900,height=640");
}

export function SpeakerScreen({ cue }: { cue: Cue }) {
  return (
    <div class="speaker">
      <p class="style">{cue.style && `Style: ${cue.style}`}</p>
      <p class={cue.note ? "note" : "prompt"} lang={cue.language} aria-live="polite">
        {cue.note ?? cue.prompt}
      </p>
      <progress value={cue.share} aria-label="Progress" />
    </div>
  );
}

export function SpeakerWindow() {
  const cue = useSignal(WAITING);
  useEffect(() => {
    const channel = new BroadcastChannel(CHANNEL);
    channel.onmessage = ({ data }) => {
      if (data !== "hello") cue.value = data;
    };
    channel.postMessage("hello");
    return () => channel.close();
  }, []);
  return (
    <main class="stage">
      <h1 class="unseen">Speaker's screen</h1>
      <SpeakerScreen cue={cue.value} />
    </main>
  );
}
