import { computed, signal } from "@preact/signals";
import { backoff, openSocket } from "../server/http";
import type { Start, StreamEvent } from "../server/types";
import { plainly } from "../ui/plainly";
import type { Block, Microphone } from "./microphone";
import { wav } from "./wav";

/** As long as the service keeps a broken stream. It also bounds the audio held here. */
const RESUME_SECONDS = 600;
/** The service acknowledges audio every few seconds, so this much silence is a dead connection. */
const DEAD_SECONDS = 12;
/** A busy service is slow to say `ready`. Giving up early would leave it an empty stream. */
const READY_SECONDS = 60;
const WATCH_SECONDS = 2;
/** Close codes after which a stream cannot be resumed. */
const REFUSED = [1002, 1003, 1007, 1008, 1009];

const GAVE_UP =
  "Tonelark could not be reached for ten minutes, so the recording has stopped. What was sent " +
  "before is stored. Check the network, then start again.";
const UNPLUGGED =
  "The microphone was unplugged, so the recording has stopped. What was heard is stored. " +
  "Plug it in, then start again.";
const ASLEEP =
  "This device stopped its microphone for ten minutes, so the recording has ended. What was heard " +
  "is stored. Start again.";

export type StartFields = Omit<Start, "type"> &
  Record<"study" | "speaker" | "title", string> & { keep_audio: boolean };

/** Audio or a text message, and the byte of the stream's audio at which it belongs. */
interface Entry {
  at: number;
  data: Uint8Array<ArrayBuffer> | string;
}

const lengthOf = ({ data }: Entry) => (typeof data === "string" ? 0 : data.length);
const secondsSince = (time = Date.now()) => Math.max(0, Date.now() - time) / 1000;

/** Streams a microphone to the service. It holds all that is not acknowledged, and resumes. */
export class Uplink {
  readonly state = signal<"connecting" | "live" | "waiting" | "ended" | "failed">("connecting");
  readonly over = computed(() => this.state.value === "ended" || this.state.value === "failed");
  /** Whether the microphone is done with. The rest of the audio may still be on its way. */
  readonly stopped = signal(false);
  readonly paused = signal(false);
  /** The stream's own clock: the audio recorded so far. */
  readonly seconds = signal(0);
  readonly problem = signal("");
  /** Why the service last hung up, if it said. */
  readonly reason = signal("");
  stream = "";

  private held: Entry[] = [];
  private bytes = 0;
  private acknowledged = 0;
  private seq = 0;
  private socket?: WebSocket;
  private failures = 0;
  private silence = 0;
  private lostAt?: number;
  private interruptedAt?: number;
  private checked = { at: Date.now(), seconds: 0 };
  private readonly channels: number;
  private readonly watch = setInterval(() => this.check(), WATCH_SECONDS * 1000);
  private readonly listeners = new AbortController();

  constructor(
    readonly microphone: Microphone,
    private readonly start: StartFields,
    private readonly onEvent: (event: StreamEvent) => void,
    onAudio: (block: Block) => void,
  ) {
    const step = microphone.copies ? microphone.channels : 1;
    this.channels = microphone.channels / step;
    microphone.listen((block) => {
      if (this.paused.value || this.stopped.value || microphone.interrupted.value) return;
      this.post(new Uint8Array(block.filter((_, at) => at % step === 0).buffer));
      onAudio(block);
    });
    const { signal } = this.listeners;
    addEventListener("offline", () => this.socket && this.reconnect(), { signal });
    addEventListener("online", () => this.connect(), { signal });
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    // Else the service would wait ten minutes for this page to come back.
    addEventListener("pagehide", () => this.end(), { signal });
    const unwatch = microphone.interrupted.subscribe((interrupted) => {
      if (!interrupted) this.closeGap();
      else if (this.bytes && !this.paused.peek()) this.interruptedAt ??= Date.now();
    });
    signal.addEventListener("abort", unwatch);
    microphone.unplugged.subscribe((unplugged) => unplugged && this.check());
    this.connect();
  }

  mark(sentence: number): void {
    this.post(JSON.stringify({ type: "mark", sentence }));
  }

  /** Lets go of the microphone, and sees the rest of the audio to the service. */
  end(): void {
    if (this.stopped.value) return;
    this.closeGap();
    this.stopRecording();
    this.post(JSON.stringify({ type: "end" }));
  }

  /** Whether a failed stream left audio behind that was meant to be kept. */
  get hasUnsentAudio(): boolean {
    const unsent = this.stream !== "" && this.bytes > this.acknowledged;
    return this.state.value === "failed" && this.start.keep_audio && unsent;
  }

  unsentAudio(): Blob {
    const parts = this.held.flatMap(({ data }) => (typeof data === "string" ? [] : [data]));
    return wav(parts, this.microphone.rate, this.channels);
  }

  private secondsIn(bytes: number): number {
    return bytes / 2 / this.channels / this.microphone.rate;
  }

  /** With 0 seconds, the length is not known. */
  private gap(seconds: number): void {
    this.post(JSON.stringify({ type: "gap", seconds: seconds < RESUME_SECONDS ? seconds : 0 }));
  }

  private closeGap(): void {
    if (this.interruptedAt) this.gap(secondsSince(this.interruptedAt));
    this.interruptedAt = undefined;
    this.checked = { at: Date.now(), seconds: this.seconds.peek() };
  }

  private post(data: Entry["data"]): void {
    const entry = { at: this.bytes, data };
    this.held.push(entry);
    this.bytes += lengthOf(entry);
    this.seconds.value = this.secondsIn(this.bytes);
    if (this.state.value === "live") this.socket?.send(data);
  }

  private connect(): void {
    if (this.over.value || this.socket) return;
    const socket = openSocket("stream");
    const resume = this.stream ? { resume: this.stream, after: this.seq } : {};
    const format = { rate: this.microphone.rate, channels: this.channels };
    const start = { type: "start", device: "browser", ...format, ...this.start };

    socket.onopen = () => socket.send(JSON.stringify({ ...start, ...resume }));
    socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    socket.onclose = ({ code }) => {
      if (REFUSED.includes(code)) this.fail(this.reason.value || "Tonelark refused the recording.");
      else this.reconnect();
    };
    this.socket = socket;
    this.silence = 0;
  }

  private receive(event: StreamEvent): void {
    this.silence = 0;
    if ("seq" in event) this.seq = event.seq || this.seq;
    if (event.type === "ready") this.resend(event.stream, event.received);
    if (event.type === "ack") this.release(event.received);
    if (event.type === "error") this.reason.value = plainly(event);
    if (event.type === "summary") this.close("ended");
    this.onEvent(event);
  }

  private resend(stream: string, received: number): void {
    this.release(received);
    for (const { at, data } of this.held) {
      this.socket?.send(
        typeof data === "string" ? data : data.subarray(Math.max(0, received - at)),
      );
    }
    this.stream = stream;
    this.failures = 0;
    this.reason.value = "";
    this.lostAt = undefined;
    this.state.value = "live";
  }

  /** A text message at the last acknowledged byte may not have arrived, so it is kept. */
  private release(received: number): void {
    this.acknowledged = received;
    this.held = this.held.filter((entry) => entry.at + (lengthOf(entry) || 1) > received);
  }

  /** Gaps are stored, so that whoever reviews the session knows why it is short. */
  private checkMicrophone(): void {
    const passed = secondsSince(this.checked.at);
    const unheard = passed - (this.seconds.value - this.checked.seconds);
    this.checked = { at: Date.now(), seconds: this.seconds.value };
    // A closed laptop stops its timers and its audio together, and announces neither.
    if (unheard > DEAD_SECONDS && !this.paused.value && !this.interruptedAt) this.gap(unheard);
    if (this.microphone.unplugged.value) {
      if (!this.interruptedAt) this.gap(0);
      this.problem.value = UNPLUGGED;
    } else if (secondsSince(this.interruptedAt) > RESUME_SECONDS) this.problem.value = ASLEEP;
    if (this.problem.value) this.end();
  }

  private check(): void {
    if (!this.stopped.value) this.checkMicrophone();
    const heldSeconds = this.secondsIn(this.bytes - this.acknowledged);
    const lostSeconds = secondsSince(this.lostAt);
    const idle = this.paused.value || this.microphone.interrupted.value;
    const opening = this.state.value !== "live" && this.socket?.readyState === WebSocket.OPEN;
    const patience = opening ? READY_SECONDS : DEAD_SECONDS;
    this.silence += WATCH_SECONDS;
    if (Math.max(heldSeconds, lostSeconds) > RESUME_SECONDS) this.fail(GAVE_UP);
    else if (idle && !this.stopped.value && this.state.value === "live") {
      this.socket?.send(JSON.stringify({ type: "keepalive" }));
      this.silence = 0;
    } else if (this.socket && this.silence > patience) this.reconnect();
  }

  private reconnect(): void {
    this.hangUp();
    this.lostAt ??= Date.now();
    this.state.value = "waiting";
    setTimeout(() => this.connect(), backoff(this.failures++));
  }

  private fail(problem: string): void {
    this.problem.value = problem;
    this.close("failed");
  }

  private close(state: "ended" | "failed"): void {
    this.stopRecording();
    this.hangUp();
    clearInterval(this.watch);
    this.listeners.abort();
    this.state.value = state;
  }

  private stopRecording(): void {
    this.microphone.close();
    this.stopped.value = true;
  }

  private hangUp(): void {
    if (!this.socket) return;
    Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = undefined;
  }
}
