/** What a reading on a tablet and one on a recorder have in common. */

import type { Season, Speaker, Study, Text } from "../server/types";

/** A guess for a school year that starts in August or September. */
export function seasonNow(): Season {
  const month = new Date().getMonth() + 1;
  if (month >= 8 && month <= 11) return "autumn";
  return month >= 3 && month <= 7 ? "spring" : "winter";
}

export function passageOptions(passages: Text[]): [string, string][] {
  return passages.map(({ title, grade }, at) => [
    String(at),
    grade === null ? title : `${title} (grade ${grade})`,
  ]);
}

/** The fields of `start` that say who reads what. */
export function whoReadsWhat(child: Pick<Speaker, "name" | "grade">, study: Study, passage: Text) {
  const { text, language, syllables, pronunciations, title } = passage;
  const who = { study: study.id, speaker: child.name, grade: child.grade ?? study.grade };
  return { ...who, text, language, syllables, pronunciations, title };
}
