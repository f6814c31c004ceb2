import { computed, signal } from "@preact/signals";
import type { Microphone } from "../audio/microphone";
import { type StartFields, Uplink } from "../audio/uplink";
import { api } from "../server/api";
import type { StreamEvent, Token, Warning } from "../server/events";
import { persist } from "../server/http";
import type { Prompt, Take, Verdict } from "../server/records";
import { complain } from "../ui/overlays";
import { Trace } from "./trace";

/** The model can be wrong about a voice, so a prompt is not asked for without end. */
const MOST_TRIES = 3;
/** A blank between prompts, so that the same one twice can be told apart. */
const BLANK_SECONDS = 0.5;

/** Time for the speaker to take in a new speaking style. */
const STYLE_SECONDS = 3;

/** One wanted recording of a prompt. */
export interface Slot extends Omit<Take, "verdict"> {
  tries: number;
  outcome?: "kept" | "skipped" | "doubtful";
}

interface Heard {
  token: Token;
  /** Absent for a sound made while no prompt was showing. */
  take?: { slot: Slot; verdict: Verdict };
}

export interface Plan {
  /** The list's own prompts, and then one entry a take. */
  prompts: Prompt[];
  schedule: Prompt[];
  compareVowels: boolean;
  start: StartFields;
}

/** An elicitation session. The server hears only audio: prompts are compared with labels here. */
export class Run {
  readonly uplink: Uplink;
  readonly trace: Trace;
  readonly slots: Slot[];
  readonly queue;
  readonly heard = signal<Heard[]>([]);
  readonly warning = signal<Warning | null>(null);
  /** Takes that the server has yet to store. */
  readonly unsaved = signal(0);
  /** Whether the next prompt is the first in its style. */
  newStyle = false;
  private readonly shownAt = signal(0);

  readonly shown = computed(() => {
    const { seconds, paused, state } = this.uplink;
    const due = seconds.value >= this.shownAt.value && !paused.value && state.value === "live";
    return due ? this.queue.value[0] : undefined;
  });

  constructor(
    readonly microphone: Microphone,
    readonly plan: Plan,
  ) {
    this.slots = slotsOf(plan);
    this.queue = signal<Slot[]>([]);
    this.trace = new Trace(microphone.rate);
    this.uplink = new Uplink(
      microphone,
      { ...plan.start, mode: "tokens", frames: true },
      (event) => this.receive(event),
      (block) => this.trace.addAudio(block),
    );
    this.proceed(this.slots);
  }

  get done(): number {
    return this.slots.length - this.queue.value.length;
  }

  togglePause(): void {
    this.uplink.paused.value = !this.uplink.paused.value;
  }

  skip(): void {
    const [slot, ...rest] = this.queue.value;
    if (!slot) return;
    slot.outcome = "skipped";
    this.proceed(rest);
  }

  /** Asks for the last take again. The earlier one stays stored, as unsure. */
  redo(): void {
    const last = this.heard.value.findLast((heard) => heard.take);
    if (!last?.take) return;
    const { slot } = last.take;
    if (last.take.verdict === "kept") {
      last.take.verdict = "unsure";
      this.save(last.token, slot, "unsure");
      this.heard.value = [...this.heard.value];
    }
    slot.outcome = undefined;
    this.proceed([slot, ...this.queue.value.filter((other) => other !== slot)]);
  }

  private receive(event: StreamEvent): void {
    if (event.type === "frames") this.trace.addPitch(event);
    if (event.type === "warning") this.warning.value = event;
    if (event.type === "token") this.judge(event);
  }

  private judge(token: Token): void {
    const [slot, ...rest] = this.queue.value;
    if (!slot || token.start < this.shownAt.value) {
      this.heard.value = [...this.heard.value, { token }];
      return;
    }
    const verdict = this.verdictOn(token, slot.prompt);
    this.heard.value = [...this.heard.value, { token, take: { slot, verdict } }];
    this.save(token, slot, verdict);
    slot.tries++;
    if (verdict === "kept") slot.outcome = "kept";
    else if (slot.tries >= MOST_TRIES) slot.outcome = "doubtful";
    else {
      // Last among the prompts of its own style, so that the speaker need not switch back.
      const nextStyle = rest.findIndex((other) => other.style !== slot.style);
      rest.splice(nextStyle < 0 ? rest.length : nextStyle, 0, slot);
    }
    this.proceed(rest);
  }

  private verdictOn(token: Token, prompt: Prompt): Verdict {
    if (token.clipped) return "clipped";
    if (token.review) return "unsure";
    const otherTone = prompt.tone !== null && String(prompt.tone) !== String(token.tone);
    const otherVowel = this.plan.compareVowels && prompt.vowel !== token.vowel;
    return otherTone || otherVowel ? "mismatch" : "kept";
  }

  private proceed(queue: Slot[]): void {
    const style = queue[0]?.style;
    this.newStyle = Boolean(style) && style !== this.queue.value[0]?.style;
    this.shownAt.value =
      this.uplink.seconds.value + (this.newStyle ? STYLE_SECONDS : BLANK_SECONDS);
    this.queue.value = queue;
    if (!queue.length) this.uplink.end();
  }

  private save(token: Token, { prompt, item, repetition, style }: Slot, verdict: Verdict): void {
    const take = { prompt, item, repetition, style, verdict };
    this.unsaved.value++;
    persist(() => api.streams.take(this.uplink.stream, token.index, take))
      .catch(complain)
      .finally(() => this.unsaved.value--);
  }
}

function slotsOf({ prompts, schedule }: Plan): Slot[] {
  const keyOf = (prompt: Prompt) => `${prompt.text}\n${prompt.pinyin}`;
  const items = new Map(prompts.map((prompt, item) => [keyOf(prompt), item]));
  const repetitions = new Map<string, number>();
  return schedule.map((prompt) => {
    const key = `${keyOf(prompt)}\n${prompt.style}`;
    const repetition = (repetitions.get(key) ?? 0) + 1;
    repetitions.set(key, repetition);
    const item = items.get(keyOf(prompt)) ?? 0;
    return { prompt, item, repetition, style: prompt.style, tries: 0 };
  });
}
