/** Mono 16-bit samples as a WAV file. */
export function wav(parts: Uint8Array<ArrayBuffer>[], rate: number): Blob {
  const bytes = parts.reduce((sum, part) => sum + part.length, 0);
  const header = [
    ...["RIFF", Uint32Array.of(36 + bytes), "WAVEfmt ", Uint32Array.of(16)],
    ...[Uint16Array.of(1, 1), Uint32Array.of(rate, rate * 2), Uint16Array.of(2, 16)],
    ...["data", Uint32Array.of(bytes)],
  ];
  return new Blob([...header, ...parts], { type: "audio/wav" });
}
