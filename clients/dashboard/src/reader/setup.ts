/** What a reading on a tablet and one on a recorder have in common. */

import type { Speaker, Study, Text } from "../server/types";
import { TASKS } from "../ui/format";

export const MINUTE = 60;

export function passageOptions(passages: Text[]): [string, string][] {
  return passages.map(({ title, grade, task }, at) => [
    String(at),
    task !== "passage"
      ? `${title} (${TASKS[task].toLowerCase()})`
      : grade === null
        ? title
        : `${title} (grade ${grade})`,
  ]);
}

/** The fields of `start` that say who reads what. */
export function whoReadsWhat(child: Pick<Speaker, "name" | "grade">, study: Study, passage: Text) {
  const { text, language, syllables, pronunciations, title, task } = passage;
  const who = { study: study.id, speaker: child.name, grade: child.grade ?? study.grade };
  return { ...who, text, language, syllables, pronunciations, title, task };
}
