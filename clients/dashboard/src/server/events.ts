/** The events that the pages use. stream/tonelark/events.py defines them all. */

export type Mode = "tokens" | "reading";
export type Category = "correct" | "missed" | "incorrect";
export type WordLabel = "correct" | "missed" | "substituted" | "disfluent" | "incorrect";
export type Target = "tone" | "vowel" | "gender";

export interface Span {
  start: number;
  end: number;
}

export interface Token extends Span {
  index: number;
  tone: number | string;
  vowel: string;
  gender: string;
  confidence: Record<Target, number>;
  contour: (number | null)[];
  f1: number | null;
  f2: number | null;
  review: boolean;
  clipped?: boolean;
}

export interface Word {
  index: number;
  text: string;
  label: WordLabel;
  error: boolean;
  start: number | null;
  end: number | null;
  confidence: number;
}

export interface Skill {
  time: number;
  category: Category | null;
  probabilities: Record<Category, number> | null;
  reason: string;
  fluency: number | null;
  wcpm: number | null;
}

export interface Totals {
  seconds: number;
  tokens?: number;
  review?: number;
  category?: Category | null;
  fluency?: number | null;
  errors?: number | null;
  wcpm?: number | null;
  accuracy?: number | null;
  percentile?: number | null;
}

export interface Opening {
  mode: Mode;
  device: string;
  speaker: string | null;
  passage: string[] | null;
  words: string[][] | null;
  started_at: string;
}

export interface Warning {
  time: number;
  code: string;
  message: string;
}

export interface Frames {
  start: number;
  step: number;
  f0: (number | null)[];
}

interface Payloads {
  ready: { received: number };
  ack: { received: number };
  frames: Frames;
  stream_start: Opening;
  speech_start: { time: number };
  speech_end: { time: number };
  token: Token;
  syllable: { time: number };
  pause: Span;
  sentence: Span & { index: number; syllables: number; expected_syllables: number | null };
  word: Word;
  skill: Skill;
  warning: Warning;
  error: { code: string; message: string };
  summary: Totals;
}

export type StreamEvent = {
  [Type in keyof Payloads]: { type: Type; stream: string; seq?: number } & Payloads[Type];
}[keyof Payloads];
