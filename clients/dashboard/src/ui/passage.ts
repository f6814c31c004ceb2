import type { StreamStart } from "../server/types";

interface Piece {
  /** The punctuation and spaces since the last word. */
  before: string;
  text: string;
}

/** A stream's passage, one piece for each word that `word` events count, and what follows them. */
export function piecesOf({ passage, words }: StreamStart): { pieces: Piece[]; tail: string } {
  const whole = passage?.join(" ") ?? "";
  let from = 0;
  const pieces = (words ?? []).flat().map((text) => {
    const at = whole.indexOf(text, from);
    if (at < 0) return { before: " ", text };
    const before = whole.slice(from, at);
    from = at + text.length;
    return { before, text };
  });
  return { pieces, tail: whole.slice(from) };
}
