import type { Category, Study, Token, Verdict } from "../server/types";

export const NONE = "–";

export const CATEGORIES: Record<Category, string> = {
  correct: "Mostly correct",
  missed: "Many words missed",
  incorrect: "Many words misread",
};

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

export function day(time: string | Date): string {
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}

export function moment(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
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
