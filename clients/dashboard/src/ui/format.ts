import type { Category, Stream, Study, Task, Token, Verdict } from "../server/types";

export const NONE = "–";

export const CATEGORIES: Record<Category, string> = {
  correct: "Mostly correct",
  missed: "Many words missed",
  incorrect: "Many words misread",
};

export const TASKS: Record<Task, string> = {
  passage: "Passage",
  words: "Word list",
  nonsense: "Nonsense words",
  letters: "Letter names",
};

export const INCOMPLETE: Record<NonNullable<Stream["incomplete"]>, [name: string, why: string]> = {
  cut_off: [
    "Cut off",
    "The recording stopped, or lost audio, before the text or the time ran out.",
  ],
  abandoned: ["Abandoned", "The device lost its connection and did not come back."],
  events_missing: [
    "Events missing",
    "Part of what the recorder marked never arrived, so corrections cannot change the totals.",
  ],
};

export function rateName(task: Task): string {
  return `${task === "passage" ? "Words" : "Items"} correct per minute`;
}

export function rateOf({ task, totals }: Stream): string {
  return totals?.wcpm == null
    ? ""
    : `${figure(totals.wcpm)} ${task === "passage" ? "WCPM" : "items a minute"}`;
}

export const VERDICTS: Record<Verdict, string> = {
  kept: "Kept",
  cut: "Cut short",
  clipped: "Clipped",
  unsure: "Unsure",
  mismatch: "Differs",
  redone: "Redone",
};

export const SCREENING_NOTE =
  "The category is a screening aid, not a diagnosis. It is estimated automatically from a short " +
  "reading and can be wrong: listen to the child before you decide anything.";

export function figure(value: number | null | undefined, digits = 0): string {
  return value == null ? NONE : value.toFixed(digits);
}

export function percent(share: number | null | undefined): string {
  return share == null ? NONE : `${Math.round(share * 100)}%`;
}

/** A model is never certain, however close to 1 its figure rounds. */
export function sureness(confidence: number): string {
  return percent(Math.min(confidence, 0.99));
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount.toLocaleString()} ${amount === 1 ? one : many}`;
}

export function clock(seconds: number): string {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function day(time: string | Date, timeZone?: string): string {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium", timeZone });
}

export function moment(time: string, timeZone?: string): string {
  return new Date(time).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "short",
    timeZone,
  });
}

export function labelOf(token: Pick<Token, "vowel" | "tone">): string {
  return `${token.vowel}${typeof token.tone === "number" ? "" : " "}${token.tone}`;
}

export function nameOf(id: string, speaker?: string | null, device = "default"): string {
  return speaker ?? (device === "default" ? `Session ${id.slice(0, 4)}` : device);
}

export function people(study: Study): { one: string; many: string } {
  return study.kind === "class"
    ? { one: "child", many: "children" }
    : { one: "speaker", many: "speakers" };
}

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export function inNameOrder<T extends { name: string }>(people: T[]): T[] {
  return [...people].sort((a, b) => byName(a.name, b.name));
}

/** Each person's id and name, to choose from. */
export function nameOptions(people: { id: string; name: string }[]): [string, string][] {
  return inNameOrder(people).map(({ id, name }) => [id, name]);
}
