/** What the HTTP API stores. /openapi.json describes it in full. */

import type { Mode, Target, Token, Totals, Word } from "./events";

export type Role = "admin" | "view" | "stream" | "tablet";
export type Season = "autumn" | "winter" | "spring";

export interface Session {
  role: Role;
  study: string | null;
  name: string;
  open: boolean;
  public_url: string | null;
}

export interface Study {
  id: string;
  name: string;
  kind: "class" | "study";
  grade: number | null;
  vowels: string[] | null;
  keep_audio: boolean;
  retention_days: number | null;
  model: string | null;
}

export interface Speaker {
  id: string;
  study: string;
  name: string;
  grade: number | null;
}

export interface Text {
  title: string;
  text: string;
  language: string | null;
  grade: number | null;
  syllables?: number[] | null;
  pronunciations?: Record<string, string> | null;
}

export interface Passage extends Text {
  id: string;
}

export interface Sentence {
  text: string;
  words: string[];
  /** The words as typed, with their punctuation and spaces. */
  pieces: string[];
  syllables: number;
}

export interface Preview {
  language: string;
  sentences: Sentence[];
  guessed: Record<string, string>;
}

export interface Prompt {
  text: string;
  pinyin: string;
  vowel: string;
  tone: number | null;
  style: string | null;
}

export interface Script {
  id: string;
  title: string;
  prompts: Prompt[];
  repetitions: number;
  shuffle: boolean;
  styles: string[];
}

export type Verdict = "kept" | "clipped" | "unsure" | "mismatch";

export interface Take {
  prompt: Prompt;
  item: number;
  repetition: number;
  style: string | null;
  verdict: Verdict;
}

export interface Stream {
  id: string;
  study: string;
  speaker: string | null;
  speaker_id: string | null;
  device: string;
  mode: Mode;
  state: "live" | "ended" | "failed";
  started_at: string;
  updated_at: string;
  title: string | null;
  reason: string | null;
  grade: number | null;
  season: Season | null;
  audio_seconds: number | null;
  totals: Totals | null;
}

export interface StoredToken extends Token {
  stream: string;
  speaker: string | null;
  model: Pick<Token, Target | "start" | "end" | "review">;
  checked: boolean;
  discarded: boolean;
  take: Take | null;
}

export interface StoredWord extends Word {
  model: Pick<Word, "label" | "error" | "start" | "end">;
  checked: boolean;
  said: string | null;
}

/** Words correct per minute, by season and percentile. */
export type Norms = Partial<Record<Season, Record<string, number>>>;

export interface History {
  speaker: Speaker;
  readings: Stream[];
  norms: Norms | null;
}

export interface Model {
  id: string;
  state: "training" | "ready" | "failed";
  message: string | null;
  tokens: number;
  speakers: number;
  scores: Record<"before" | "after", Partial<Record<Target, number | null>> | null> | null;
  created_at: string;
}

export interface Key {
  id: string;
  name: string;
  role: Role;
  study: string | null;
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

export interface JoinCode {
  code: string;
  url: string;
  qr: string;
  expires_at: string;
  owner_secret: string | null;
}

export interface Recorder {
  device: string;
  study: string;
  online: boolean;
  health: { state?: "listening" | "waiting" | "no_microphone" } | null;
  seen_at: string;
}

/** All that a reading page needs to know, and all that a joined tablet may know. */
export interface Desk {
  study: Study;
  speakers: Pick<Speaker, "id" | "name" | "grade">[];
  passages: Passage[];
}
