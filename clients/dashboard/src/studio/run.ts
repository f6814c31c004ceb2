import { computed, signal } from "@preact/signals";
import type { Microphone } from "../audio/microphone";
import { Uplink } from "../audio/uplink";
import { api } from "../server/api";
import { Backlog } from "../server/backlog";
import { persist } from "../server/http";
import type { AudioWarning, RunProgress, StreamEvent, Token, Verdict } from "../server/types";
import { complain } from "../ui/overlays";
import { queueOf, type Slot, slotsOf } from "./queue";
import { Trace } from "./trace";

/** A blank between prompts, so that the same one twice can be told apart. */
const BLANK_SECONDS = 0.5;
/** Time for the speaker to take in a new speaking style. */
const STYLE_SECONDS = 3;
const NEVER = Number.POSITIVE_INFINITY;

interface Heard {
  token: Token;
  /** Absent for a sound made while no prompt was showing. */
  take?: { slot: Slot; verdict: Verdict };
}

/** One sitting of a run: it shows the prompts, and asks again where the service rejects a take. */
export class Run {
  readonly uplink: Uplink;
  readonly trace: Trace;
  readonly slots: Slot[];
  readonly queue;
  readonly heard = signal<Heard[]>([]);
  readonly warning = signal<AudioWarning | null>(null);
  /** A verdict can change the queue, so keys and later tokens wait for it here. */
  readonly backlog = new Backlog(complain);
  /** Whether the next prompt is the first in its style. */
  newStyle = false;
  private style: Slot["style"] = null;
  private readonly shownAt = signal(NEVER);
  /** The times at which the recording was paused, interrupted or stopped. */
  private readonly breaks: number[] = [];

  readonly shown = computed(() => {
    const { seconds, paused, state } = this.uplink;
    const due = seconds.value >= this.shownAt.value && !paused.value && state.value === "live";
    return due ? this.queue.value[0] : undefined;
  });

  readonly keys = { p: () => this.togglePause(), r: () => this.redo(), s: () => this.skip() };

  constructor(
    microphone: Microphone,
    readonly plan: RunProgress,
    readonly language: string,
  ) {
    const { study, speaker, title, keep_audio } = plan;
    this.slots = slotsOf(plan);
    this.queue = signal(queueOf(this.slots));
    this.trace = new Trace(microphone.rate * microphone.channels);
    this.uplink = new Uplink(
      microphone,
      { study, speaker, title, keep_audio, mode: "tokens", frames: true },
      (event) => this.receive(event),
      (block) => this.trace.addAudio(block),
    );
    for (const halted of [this.uplink.paused, this.uplink.stopped, microphone.interrupted]) {
      halted.subscribe((now) => now && this.breaks.push(this.uplink.seconds.peek()));
    }
  }

  get done(): number {
    return this.slots.length - this.queue.value.length;
  }

  private togglePause(): void {
    if (this.queue.value.length) this.uplink.paused.value = !this.uplink.paused.value;
  }

  private skip(): void {
    this.backlog.add(async () => {
      const [slot] = this.queue.value;
      if (!slot || !this.uplink.stream) return;
      await this.setSkipped(slot, true);
      await this.proceed();
    });
  }

  /** Asks for the last take again. The earlier one stays stored. */
  private redo(): void {
    this.backlog.add(async () => {
      const last = this.heard.value.filter((heard) => heard.take).at(-1);
      if (!last?.take) return;
      const { slot } = last.take;
      last.take = await this.save(last.token, slot, "redone");
      slot.verdicts.splice(-1, 1, "redone");
      this.heard.value = [...this.heard.value];
      if (slot.skipped) await this.setSkipped(slot, false);
      if (!this.queue.value.length) this.uplink.paused.value = false;
      await this.proceed([slot, ...this.queue.value.filter((other) => other !== slot)]);
    });
  }

  private receive(event: StreamEvent): void {
    if (event.type === "frames") this.trace.addPitch(event);
    if (event.type === "warning") this.warning.value = event;
    if (event.type === "stream_start") this.backlog.add(() => this.proceed());
    if (event.type === "token") this.backlog.add(() => this.hear(event));
    if (event.type === "summary") this.backlog.add(() => this.closeIfDone());
  }

  private async hear(token: Token): Promise<void> {
    const [slot] = this.queue.value;
    if (!slot || token.start < this.shownAt.value) {
      this.heard.value = [...this.heard.value, { token }];
      return;
    }
    this.newStyle = false;
    this.shownAt.value = NEVER;
    try {
      const take = await this.save(token, slot);
      slot.verdicts.push(take.verdict);
      this.heard.value = [...this.heard.value, { token, take }];
    } finally {
      await this.proceed();
    }
  }

  private async proceed(queue = queueOf(this.slots)): Promise<void> {
    const [next] = queue;
    this.newStyle = Boolean(next?.style) && next?.style !== this.style;
    this.style = next?.style ?? null;
    const since = this.uplink.seconds.value + (this.newStyle ? STYLE_SECONDS : BLANK_SECONDS);
    this.shownAt.value = since;
    this.queue.value = queue;
    // Paused and not ended, so that the last take can be redone.
    if (!next) this.uplink.paused.value = true;
    const showing = next ? { ...this.asked(next), since } : null;
    await persist(() => api.streams.cue(this.uplink.stream, this.plan.id, showing));
  }

  private async save(token: Token, slot: Slot, verdict?: Verdict) {
    const take = { ...this.asked(slot), breaks: this.breaks, verdict };
    const stored = await persist(() => api.streams.take(this.uplink.stream, token.index, take));
    return { slot, verdict: stored.verdict };
  }

  private asked({ prompt, item, repetition, style }: Slot) {
    return { prompt, item, repetition, style, compare: this.plan.compare };
  }

  private setSkipped(slot: Slot, skip: boolean) {
    slot.skipped = skip;
    const skipped = this.slots.flatMap((each, place) => (each.skipped ? [place] : []));
    return persist(() => api.runs.change(this.plan.id, { skipped }));
  }

  private async closeIfDone(): Promise<void> {
    if (!this.queue.value.length) await persist(() => api.runs.remove(this.plan.id));
  }
}
