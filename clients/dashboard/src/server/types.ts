/** The generated types, and names for the parts of them that the pages pass around. */

import type * as S from "./schema";

export type * from "./schema";

export type StreamEvent = Exclude<S.ToViewer, S.Presence | S.RecorderStatus>;
export type Mode = S.StreamStart["mode"];
export type Season = NonNullable<S.StreamStart["season"]>;
export type Task = S.StreamStart["task"];
export type Category = NonNullable<S.Skill["category"]>;
export type WordLabel = S.Word["label"];
export type Target = keyof S.Confidence;
export type Span = Pick<S.Token, "start" | "end">;
export type Role = S.Key["role"];
export type Prompt = S.Prompt;
export type Verdict = S.Take["verdict"];
export type Turn = Omit<S.Take, "verdict" | "take">;
export type Totals = NonNullable<S.Stream["totals"]>;
export type Norms = NonNullable<S.History["norms"]>;
export type StoredToken = S.Token & S.TokenItem;
export type StoredWord = S.Word & S.WordItem;
/** A study's own passage or a built-in one. */
export type Text = Pick<S.Passage, "title" | "text" | "language" | "grade" | "task"> &
  Partial<S.Passage>;
/** All that a reading page needs to know, and all that a joined tablet may know. */
export type Classroom = Pick<S.Tablet, "study" | "speakers" | "passages">;
