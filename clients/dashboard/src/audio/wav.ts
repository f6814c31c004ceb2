/** Interleaved 16-bit samples as a WAV file. */
export function wav(parts: Uint8Array<ArrayBuffer>[], rate: number, channels: number): Blob {
  const bytes = parts.reduce((sum, part) => sum + part.length, 0);
  const header = [
    ...["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.of(16)],
    ...[Uint16Array.of(1, channels), Uint32Array.of(rate, rate * 2 * channels)],
    Uint16Array.of(2 * channels, 16),
    ...["data", Uint32Array.of(bytes)],
  ];
  return new Blob([...header, ...parts], { type: "audio/wav" });
}
