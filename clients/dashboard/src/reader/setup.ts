/** What a reading on a tablet, on a recorder and from a file have in common. */

import { api } from "../server/api";
import type { Speaker, Study, Text } from "../server/types";
import { TASKS } from "../ui/format";

export const MINUTE = 60;

/** A class's own texts, and then the built-in ones. */
export async function textsOf(study: string): Promise<Text[]> {
  return (await Promise.all([api.passages.list(study), api.passages.builtIn()])).flat();
}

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

export function whatIsRead({ text, language, syllables, pronunciations, title, task }: Text) {
  return { text, language, syllables, pronunciations, title, task };
}

/** The fields of `start` that say who reads what. An id still holds after a change of name. */
export function whoReadsWhat(child: Pick<Speaker, "id" | "grade">, study: Study, passage: Text) {
  const who = { study: study.id, speaker: child.id, grade: child.grade ?? study.grade };
  return { ...who, ...whatIsRead(passage) };
}
