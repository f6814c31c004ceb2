import { computed, signal } from "@preact/signals";
import { backoff, openSocket } from "../server/http";
import type { Start, StreamEvent } from "../server/types";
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

export type StartFields = Omit<Start, "type"> &
  Record<"study" | "speaker" | "title", string> & { keep_audio: boolean };

/** Audio or a text message, and the byte of the stream's audio at which it belongs. */
interface Entry {
  at: number;
  data: Uint8Array<ArrayBuffer> | string;
}

const lengthOf = ({ data }: Entry) => (typeof data === "string" ? 0 : data.length);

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
  private readonly watch = setInterval(() => this.check(), WATCH_SECONDS * 1000);
  private readonly listeners = new AbortController();

  constructor(
    private readonly microphone: Microphone,
    private readonly start: StartFields,
    private readonly onEvent: (event: StreamEvent) => void,
    onAudio: (block: Block) => void,
  ) {
    microphone.listen((block) => {
      if (this.paused.value || this.stopped.value) return;
      this.post(new Uint8Array(block.buffer));
      onAudio(block);
    });
    const { signal } = this.listeners;
    addEventListener("offline", () => this.socket && this.reconnect(), { signal });
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    // A tablet that dims its screen also cuts the microphone.
    navigator.wakeLock?.request().then(
      (lock) => signal.addEventListener("abort", () => lock.release()),
      () => {},
    );
    this.connect();
  }

  mark(sentence: number): void {
    this.post(JSON.stringify({ type: "mark", sentence }));
  }

  /** Lets go of the microphone, and sees the rest of the audio to the service. */
  end(): void {
    if (this.stopped.value) return;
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
    return wav(parts, this.microphone.rate);
  }

  private post(data: Entry["data"]): void {
    const entry = { at: this.bytes, data };
    this.held.push(entry);
    this.bytes += lengthOf(entry);
    this.seconds.value = this.bytes / 2 / this.microphone.rate;
    if (this.state.value === "live") this.socket?.send(data);
  }

  private connect(): void {
    if (this.over.value) return;
    const socket = openSocket("stream");
    const resume = this.stream ? { resume: this.stream, after: this.seq } : {};
    const start = { type: "start", rate: this.microphone.rate, device: "browser", ...this.start };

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
    if (event.type === "error") this.reason.value = event.message;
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

  private check(): void {
    if (this.microphone.unplugged.value && !this.stopped.value) {
      this.problem.value = UNPLUGGED;
      // So that whoever reviews the session knows why it is short.
      this.post(JSON.stringify({ type: "gap" }));
      this.end();
    }
    const heldSeconds = (this.bytes - this.acknowledged) / 2 / this.microphone.rate;
    const lostSeconds = (Date.now() - (this.lostAt ?? Date.now())) / 1000;
    const opening = this.state.value !== "live" && this.socket?.readyState === WebSocket.OPEN;
    const patience = opening ? READY_SECONDS : DEAD_SECONDS;
    this.silence += WATCH_SECONDS;
    if (Math.max(heldSeconds, lostSeconds) > RESUME_SECONDS) this.fail(GAVE_UP);
    else if (this.paused.value && !this.stopped.value && this.state.value === "live") {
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
