import { signal } from "@preact/signals";
import { Problem } from "../server/http";
import worklet from "./capture.worklet?worker&url";

/** Samples of every channel, interleaved. */
export type Block = Int16Array<ArrayBuffer>;

const MOST_CHANNELS = 8;
const ADVICE: Record<string, string> = {
  NotAllowedError:
    "The browser is blocking the microphone. Select the icon at the left of the address bar, " +
    "allow the microphone for this site, then try again.",
  NotFoundError: "No microphone was found. Plug one in, then try again.",
  OverconstrainedError: "The chosen microphone is gone. Plug it in, then try again.",
  NotReadableError:
    "The microphone is busy. Close any other app or tab that is using it, then try again.",
};

export const NEEDS_HTTPS =
  "Browsers give the microphone only to pages on HTTPS or on localhost. Open this page by its " +
  "https:// address, or ask whoever runs Tonelark to turn HTTPS on.";

/** The largest sample of a block, with full scale at 1. */
export function peakOf(block: Block): number {
  return block.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0) / 32768;
}

/** An open microphone, unprocessed and at the audio context's own rate. It keeps the screen on. */
export class Microphone {
  readonly peak = signal(0);
  readonly unplugged = signal(false);
  /** Whether the device has stopped the audio, as it does for a screen lock or a call. */
  readonly interrupted = signal(false);
  /** The browser's own mix would hide clipping and cancel an inverted pair, so the service mixes. */
  readonly channels: number;
  /** Whether the channels are copies of one. Unknown until there has been a sound. */
  copies?: boolean;
  private readonly life = new AbortController();
  private wakeLock?: Promise<WakeLockSentinel | undefined>;
  private readonly listeners = new Set<(block: Block) => void>();

  static async open(deviceId?: string): Promise<Microphone> {
    if (!isSecureContext) throw new Problem("needs_https", NEEDS_HTTPS);
    const media = await navigator.mediaDevices
      .getUserMedia({
        audio: {
          deviceId: deviceId ? { exact: deviceId } : undefined,
          // Each of these distorts pitch and intensity.
          echoCancellation: false,
          autoGainControl: false,
          noiseSuppression: false,
        },
      })
      .catch((error: Error) => {
        const fallback = `The microphone could not be opened (${error.name}). Choose another.`;
        throw new Problem("microphone", ADVICE[error.name] ?? fallback);
      });
    const context = new AudioContext();
    await context.audioWorklet.addModule(worklet);
    return new Microphone(media, context);
  }

  private constructor(
    private readonly media: MediaStream,
    private readonly context: AudioContext,
  ) {
    this.channels = Math.min(this.track?.getSettings().channelCount || 2, MOST_CHANNELS);
    const capture = new AudioWorkletNode(context, "capture", {
      channelCount: this.channels,
      channelCountMode: "explicit",
      outputChannelCount: [1],
    });
    capture.port.onmessage = ({ data }: MessageEvent<Block>) => {
      this.peak.value = peakOf(data);
      if (this.peak.value && this.copies !== false) {
        this.copies = data.every((sample, at) => sample === data[at - (at % this.channels)]);
      }
      for (const listener of this.listeners) listener(data);
    };
    // Its output is silent, but Safari runs only the nodes that lead to the speakers.
    context.createMediaStreamSource(media).connect(capture).connect(context.destination);
    const { signal } = this.life;
    const notice = () => {
      this.interrupted.value = context.state !== "running" || Boolean(this.track?.muted);
      this.wake();
    };
    context.addEventListener("statechange", notice, { signal });
    this.track?.addEventListener("mute", notice, { signal });
    this.track?.addEventListener("unmute", notice, { signal });
    this.track?.addEventListener("ended", () => (this.unplugged.value = true), { signal });
    // Safari may resume only at a tap, and every browser drops the lock of a hidden page.
    for (const chance of ["visibilitychange", "click", "keydown"]) {
      document.addEventListener(chance, () => this.wake(), { signal });
    }
    notice();
  }

  wake(): void {
    if (this.context.state !== "running") this.context.resume().catch(() => {});
    this.wakeLock = Promise.resolve(this.wakeLock).then((held) =>
      held && !held.released ? held : navigator.wakeLock?.request("screen").catch(() => undefined),
    );
  }

  get rate(): number {
    return this.context.sampleRate;
  }

  get deviceId(): string | undefined {
    return this.track?.getSettings().deviceId;
  }

  private get track(): MediaStreamTrack | undefined {
    return this.media.getAudioTracks()[0];
  }

  /** Calls `listener` with every block, until the function returned is called. */
  listen(listener: (block: Block) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  close(): void {
    this.life.abort();
    void this.wakeLock?.then((held) => held?.release());
    this.listeners.clear();
    this.track?.stop();
    if (this.context.state !== "closed") void this.context.close();
  }
}
