/** Which prompts are still to be said, and in what order. It follows from their takes alone. */

import type { RunProgress, TurnProgress, Verdict } from "../server/types";

/** The model can be wrong about a voice, so a prompt is not asked for without end. */
const MOST_TRIES = 3;
const NOT_THE_SPEAKERS_FAULT: Verdict[] = ["cut", "redone"];

/** One wanted recording of a prompt. */
export interface Slot extends TurnProgress {
  skipped: boolean;
}

export function slotsOf({ turns, skipped }: RunProgress): Slot[] {
  const places = new Set(skipped);
  return turns.map((turn, place) => ({ ...turn, skipped: places.has(place) }));
}

export function outcomeOf({ verdicts, skipped }: Slot) {
  if (verdicts.includes("kept")) return "kept";
  if (skipped) return "skipped";
  const tries = verdicts.filter((verdict) => !NOT_THE_SPEAKERS_FAULT.includes(verdict));
  return tries.length >= MOST_TRIES ? "doubtful" : undefined;
}

/** A retake comes last among the prompts of its style, so that the speaker need not switch back. */
export function queueOf(slots: Slot[]): Slot[] {
  const styles = [...new Set(slots.map(({ style }) => style))];
  const block = (slot: Slot) => styles.indexOf(slot.style);
  return slots
    .filter((slot) => !outcomeOf(slot))
    .sort((a, b) => block(a) - block(b) || a.verdicts.length - b.verdicts.length);
}
