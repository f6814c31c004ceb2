import { signal } from "@preact/signals";
import { api } from "../server/api";
import { Backlog } from "../server/backlog";
import { Problem, persist, wait } from "../server/http";
import type { Stream } from "../server/types";
import { byName } from "../ui/format";
import { complain } from "../ui/overlays";
import { plainly } from "../ui/plainly";
import type { Files } from "./files";

const POLL_MILLISECONDS = 400;
const BUSY_MILLISECONDS = 5000;
const INTERRUPTED = "Tonelark stopped while it worked on this. Send it again.";

export interface Item {
  path: string;
  file: File;
  /** An id, or a new speaker's name. Empty leaves the file out. */
  speaker: string;
  madeAt: Date;
  state: "new" | "waiting" | "sending" | "analysing" | "done" | "failed";
  stream?: Stream;
  problem?: string;
}

const batches = new Map<string, Batch>();

/** A study's recordings on their way in, one at a time. It goes on while other pages are open. */
export class Batch {
  readonly items = signal<Item[]>([]);
  private readonly backlog = new Backlog(complain);

  static of(study: string): Batch {
    const batch = batches.get(study) ?? new Batch(study);
    batches.set(study, batch);
    return batch;
  }

  private constructor(private readonly study: string) {}

  /** Those that have somebody's name, and are neither on their way nor done. */
  get ready(): Item[] {
    return this.items.value.filter((item) => item.speaker && isOpen(item));
  }

  /** A file that is listed already is not added again, so a second drop repeats nothing. */
  async add(files: Files): Promise<void> {
    const matches = await api.streams.match(this.study, [...files.keys()]);
    if (!matches.length)
      throw new Error("There are no recordings there. Try WAV, MP3 or M4A files.");
    const isListed = (path: string, { size, lastModified }: File) =>
      this.items.value.some(
        ({ file, ...item }) =>
          item.path === path && file.size === size && file.lastModified === lastModified,
      );
    const added = matches.flatMap(({ path, speaker_id }): Item[] => {
      const file = files.get(path) as File;
      const madeAt = new Date(file.lastModified);
      return isListed(path, file)
        ? []
        : [{ path, file, speaker: speaker_id ?? "", madeAt, state: "new" }];
    });
    this.items.value = [...this.items.value, ...added.sort((a, b) => byName(a.path, b.path))];
  }

  change(item: Item, changes: Partial<Item>): void {
    Object.assign(item, changes);
    this.items.value = [...this.items.value];
  }

  /** Keeps only what is on its way. */
  clear(): void {
    this.items.value = this.items.value.filter((item) => !isOpen(item) && item.state !== "done");
  }

  send(settings: object): void {
    for (const item of this.ready) {
      this.change(item, { state: "waiting", problem: undefined, stream: undefined });
      this.backlog.add(() =>
        this.annotate(item, settings).catch((error: Error) =>
          this.change(item, { state: "failed", problem: error.message }),
        ),
      );
    }
  }

  private async annotate(item: Item, settings: object): Promise<void> {
    this.change(item, { state: "sending" });
    let stream = await this.upload(item, settings);
    const { id } = stream;
    while (stream.state === "live" && stream.connected) {
      this.change(item, { state: "analysing", stream });
      await wait(POLL_MILLISECONDS);
      stream = await persist(() => api.streams.get(id));
    }
    this.change(item, { stream });
    if (!stream.connected) throw new Error(INTERRUPTED);
    const [last] = await persist(() => api.streams.events(id, { type: "error" }));
    if (last?.type === "error") throw new Error(plainly(last));
    this.change(item, { state: "done" });
  }

  /** Not repeated after a lost answer, since the recording may have arrived. */
  private async upload({ file, speaker, madeAt }: Item, settings: object): Promise<Stream> {
    const own = { speaker, recorded_at: madeAt };
    for (;;) {
      try {
        return await api.streams.upload(this.study, file, { ...settings, ...own });
      } catch (error) {
        if (!(error instanceof Problem && error.code === "capacity")) throw error;
        await wait(BUSY_MILLISECONDS);
      }
    }
  }
}

/** Whether it can be changed, and sent. */
export function isOpen({ state }: Item): boolean {
  return state === "new" || state === "failed";
}
