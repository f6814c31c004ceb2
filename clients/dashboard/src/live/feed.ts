import { signal } from "@preact/signals";
import { api } from "../server/api";
import { backoff, openSocket, persist } from "../server/http";
import type { ToViewer } from "../server/types";
import { LiveStream } from "./stream";

/** Finished streams stay in view for about a lesson. */
const HISTORY_SECONDS = 1800;
const MOST_FINISHED = 60;
/** Events are applied as they come, but drawn only this often. */
const DRAW_MILLISECONDS = 250;
/** As many ids as fit in an address. */
const MOST_IDS = 100;

/** Follows /v1/events, and catches up after a drop. */
export class Feed {
  readonly shown = signal<LiveStream[] | null>(null);
  /** Rises when the list of recorders may have changed. */
  readonly recorderChanges = signal(0);
  /** Rises when a stream appears or ends, and so its record is worth fetching. */
  readonly streamChanges = signal(0);
  /** Attempts to connect that have failed in a row. */
  readonly failures = signal(0);
  private readonly streams = new Map<string, LiveStream>();
  private socket?: WebSocket;
  private retry?: number;
  private drawing?: number;
  private changed = false;

  constructor(private readonly study?: string) {}

  open(): void {
    const after = [...this.streams.values()].slice(-MOST_IDS).map(({ id, seq }) => `${id}:${seq}`);
    const query = { study: this.study, presence: 1, history: HISTORY_SECONDS, after };
    this.socket = openSocket("events", query);
    this.socket.onopen = () => {
      this.failures.value = 0;
      this.recorderChanges.value++;
      this.drawSoon();
    };
    this.socket.onmessage = ({ data }) => this.receive(JSON.parse(data));
    this.socket.onclose = async () => {
      // A socket cannot say why it failed. A request shows a lost server or a lapsed key.
      await persist(api.studies.list).catch(() => {});
      if (this.socket) this.retry = setTimeout(() => this.open(), backoff(this.failures.value++));
    };
  }

  close(): void {
    if (this.socket) Object.assign(this.socket, { onclose: null }).close();
    this.socket = undefined;
    clearTimeout(this.retry);
  }

  /** No event says that a session was deleted or moved, so the store is asked. */
  async refresh(): Promise<void> {
    const streams = [...this.streams.values()];
    for (let at = 0; at < streams.length; at += MOST_IDS) {
      const some = streams.slice(at, at + MOST_IDS);
      const found = await api.streams.list({ id: some.map(({ id }) => id) });
      for (const stream of some) {
        stream.stored = found.find(({ id }) => id === stream.id);
        stream.version++;
        if (!stream.stored) this.streams.delete(stream.id);
      }
      this.drawSoon();
    }
  }

  private receive(message: ToViewer): void {
    if (message.type === "device") {
      this.recorderChanges.value++;
    } else if (message.stream) {
      const stream = this.streams.get(message.stream) ?? new LiveStream(message.stream);
      this.streams.set(message.stream, stream);
      if (message.type === "presence") {
        stream.study = message.study;
        stream.state = message.state;
        stream.version++;
        this.changed = true;
      } else stream.apply(message);
      this.drawSoon();
    }
  }

  private drawSoon(): void {
    this.drawing ??= setTimeout(() => {
      this.drawing = undefined;
      this.shown.value = this.prune();
      if (this.changed) this.streamChanges.value++;
      this.changed = false;
    }, DRAW_MILLISECONDS);
  }

  /** Keeps every live stream, and each other person's latest one. */
  private prune(): LiveStream[] {
    const startOf = (stream: LiveStream) => Date.parse(stream.opening?.started_at ?? "");
    const opened = [...this.streams.values()].filter((stream) => stream.opening);
    const seen = new Set<string>();
    let finished = 0;
    return opened
      .sort((a, b) => startOf(b) - startOf(a))
      .filter((stream) => {
        const person = `${stream.study}\n${stream.name}`;
        const latest = !seen.has(person);
        seen.add(person);
        // An interrupted stream may yet come back, so it is hidden and not forgotten.
        if (stream.state !== "ended") return latest || stream.state === "live";
        const keep = latest && finished++ < MOST_FINISHED;
        if (!keep) this.streams.delete(stream.id);
        return keep;
      });
  }
}
