/** Runs on the audio thread, and hands the page interleaved 16-bit samples, 40 ms at a time. */

const BLOCK = Math.round(sampleRate / 25);

class Capture extends AudioWorkletProcessor {
  private block?: Int16Array;
  private filled = 0;

  process([channels = []]: Float32Array[][]): boolean {
    for (let at = 0; at < (channels[0]?.length ?? 0); at++) {
      this.block ??= new Int16Array(BLOCK * channels.length);
      for (const channel of channels) {
        const sample = Math.round((channel[at] ?? 0) * 32768);
        this.block[this.filled++] = Math.max(-32768, Math.min(32767, sample));
      }
      if (this.filled >= this.block.length) {
        this.port.postMessage(this.block);
        this.filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("capture", Capture);
