import { computed, effect, useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { useKeys } from "../ui/keyboard";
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
/** A cue is repeated as audio is recorded, so a prompt goes soon after the recording stops. */
const BEATS_A_SECOND = 4;
const PROMPT_LASTS_MS = 1500;
const WAITING: Cue = { note: "Please wait for the next prompt.", share: 0 };

export function cueOf(run: Run): Cue {
  const share = run.done / run.slots.length;
  const style = run.queue.value[0]?.style;
  if (run.uplink.problem.value) return { note: "One moment, please.", share };
  if (!run.queue.value.length) return { note: "That was the last one. Thank you!", share };
  if (run.uplink.stopped.value) return { note: "That is all for now. Thank you!", share };
  if (run.uplink.paused.value) return { note: "Take a short rest.", style, share };
  const { state, microphone } = run.uplink;
  if (state.value !== "live" || microphone.interrupted.value)
    return { note: "One moment, please.", share };
  const prompt = run.shown.value?.prompt.text;
  if (!prompt && run.newStyle) return { note: `Now in this style: ${style}`, share };
  return { prompt, language: run.language, style, share };
}

/** Keeps the speaker's own window, if there is one, in step with a session. */
export function useSpeakerWindow(run: Run): void {
  useEffect(() => {
    const channel = new BroadcastChannel(CHANNEL);
    const beat = computed(() => Math.floor(run.uplink.seconds.value * BEATS_A_SECOND));
    const post = () => channel.postMessage({ ...cueOf(run), beat: beat.value });
    channel.onmessage = ({ data }: MessageEvent<"hello" | keyof Run["keys"]>) => {
      if (data === "hello") post();
      else if (!run.uplink.stopped.value) run.keys[data]?.();
    };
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
  const channel = useMemo(() => new BroadcastChannel(CHANNEL), []);
  useKeys(Object.fromEntries([..."prs"].map((key) => [key, () => channel.postMessage(key)])));
  useEffect(() => {
    let expiry: ReturnType<typeof setTimeout> | undefined;
    channel.onmessage = ({ data }: MessageEvent<Cue | string>) => {
      if (typeof data === "string") return;
      cue.value = data;
      clearTimeout(expiry);
      if (data.prompt) expiry = setTimeout(() => (cue.value = WAITING), PROMPT_LASTS_MS);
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
