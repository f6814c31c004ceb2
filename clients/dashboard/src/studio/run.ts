import { computed, signal } from "@preact/signals";
import type { Microphone } from "../audio/microphone";
import { type StartFields, Uplink } from "../audio/uplink";
import { api } from "../server/api";
import { persist } from "../server/http";
import type {
  AudioWarning,
  Prompt,
  StreamEvent,
  Target,
  Token,
  Turn,
  Verdict,
} from "../server/types";
import { complain } from "../ui/overlays";
import { Trace } from "./trace";

/** The model can be wrong about a voice, so a prompt is not asked for without end. */
const MOST_TRIES = 3;
/** A blank between prompts, so that the same one twice can be told apart. */
const BLANK_SECONDS = 0.5;

/** Time for the speaker to take in a new speaking style. */
const STYLE_SECONDS = 3;

/** One wanted recording of a prompt. */
export interface Slot extends Turn {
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
  /** The labels that must agree with the prompt. */
  compare: Target[];
  language: string;
  start: StartFields;
}

/** An elicitation session: it shows the prompts, and asks again where the service rejects a take. */
export class Run {
  readonly uplink: Uplink;
  readonly trace: Trace;
  readonly slots: Slot[];
  readonly queue;
  readonly heard = signal<Heard[]>([]);
  readonly warning = signal<AudioWarning | null>(null);
  /** Takes that the server has yet to store. */
  readonly unsaved = signal(0);
  /** Whether the next prompt is the first in its style. */
  newStyle = false;
  private readonly shownAt = signal(0);
  private steps = Promise.resolve();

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
    this.inOrder(() => {
      const [slot, ...rest] = this.queue.value;
      if (!slot) return;
      slot.outcome = "skipped";
      this.proceed(rest);
    });
  }

  /** Asks for the last take again. The earlier one stays stored, as unsure. */
  redo(): void {
    this.inOrder(() => {
      const last = this.heard.value.findLast((heard) => heard.take);
      if (!last?.take) return;
      const { slot } = last.take;
      if (last.take.verdict === "kept") {
        last.take.verdict = "unsure";
        this.inOrder(() => this.save(last.token, slot, "unsure"));
        this.heard.value = [...this.heard.value];
      }
      slot.outcome = undefined;
      this.proceed([slot, ...this.queue.value.filter((other) => other !== slot)]);
    });
  }

  private receive(event: StreamEvent): void {
    if (event.type === "frames") this.trace.addPitch(event);
    if (event.type === "warning") this.warning.value = event;
    if (event.type === "token") this.inOrder(() => this.hear(event));
  }

  /** A verdict can change the queue, so keys and later tokens wait for it. */
  private inOrder(step: () => unknown): void {
    this.unsaved.value++;
    this.steps = this.steps
      .then(step)
      .catch(complain)
      .then(() => void this.unsaved.value--);
  }

  private async hear(token: Token): Promise<void> {
    const [slot, ...rest] = this.queue.value;
    if (!slot || token.start < this.shownAt.value) {
      this.heard.value = [...this.heard.value, { token }];
      return;
    }
    this.newStyle = false;
    this.shownAt.value = Number.POSITIVE_INFINITY;
    const { verdict } = await this.save(token, slot).catch((error) => {
      this.proceed(this.queue.value);
      throw error;
    });
    this.heard.value = [...this.heard.value, { token, take: { slot, verdict } }];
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

  private proceed(queue: Slot[]): void {
    const style = queue[0]?.style;
    this.newStyle = Boolean(style) && style !== this.queue.value[0]?.style;
    this.shownAt.value =
      this.uplink.seconds.value + (this.newStyle ? STYLE_SECONDS : BLANK_SECONDS);
    this.queue.value = queue;
    if (!queue.length) this.uplink.end();
  }

  private save(token: Token, { prompt, item, repetition, style }: Slot, verdict?: Verdict) {
    const take = { prompt, item, repetition, style, verdict, compare: this.plan.compare };
    return persist(() => api.streams.take(this.uplink.stream, token.index, take));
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
