import { type Block, peakOf } from "../audio/microphone";
import type { FrameTracks } from "../server/types";

export const TRACE_SECONDS = 6;
const PEAKS_A_BLOCK = 4;

type Point = { time: number; value: number | null };

/** The last few seconds of a session's waveform and pitch. */
export class Trace {
  peaks: Point[] = [];
  pitch: Point[] = [];
  private samples = 0;

  /** `rate` counts the samples of all channels. */
  constructor(private readonly rate: number) {}

  addAudio(block: Block): void {
    const size = Math.ceil(block.length / PEAKS_A_BLOCK);
    for (let at = 0; at < block.length; at += size) {
      const time = (this.samples + at) / this.rate;
      this.peaks.push({ time, value: peakOf(block.subarray(at, at + size)) });
    }
    this.samples += block.length;
    this.peaks = this.recent(this.peaks);
  }

  addPitch({ start, step, f0 }: FrameTracks): void {
    const known = this.pitch.filter((point) => point.time < start);
    this.pitch = this.recent([
      ...known,
      ...f0.map((value, at) => ({ time: start + at * step, value })),
    ]);
  }

  private recent(points: Point[]): Point[] {
    return points.filter((point) => point.time > this.samples / this.rate - TRACE_SECONDS);
  }
}
