/** Every route that the pages call. */

import { address, get, getAll, type Page, type Query, send } from "./http";
import type * as R from "./types";

/** Things that are listed and added under a study, and changed by their own id. */
function owned<T>(name: string) {
  return {
    list: (study: string) => getAll<T>(`studies/${study}/${name}`),
    get: (id: string) => get<T>(`${name}/${id}`),
    add: (study: string, fields: Partial<T>) => send<T>("POST", `studies/${study}/${name}`, fields),
    change: (id: string, fields: Partial<T>) => send<T>("PATCH", `${name}/${id}`, fields),
    remove: (id: string) => send("DELETE", `${name}/${id}`),
  };
}

/** A stream's tokens or words. A correction of `null` goes back to the model's answer. */
function corrected<T>(name: "token" | "word") {
  return {
    list: (stream: string) => get<T[]>(`streams/${stream}/${name}s`),
    async correct(stream: string, index: number, fields: Partial<T> | null, newVowel = false) {
      const answer = await send<Record<typeof name, T> & { totals: R.Totals | null }>(
        fields ? "PUT" : "DELETE",
        `streams/${stream}/${name}s/${index}/correction?new_vowel=${newVowel}`,
        fields ?? undefined,
      );
      return { item: answer[name], totals: answer.totals };
    },
  };
}

export type Corrected<T> = ReturnType<typeof corrected<T>>;

type Asked = R.Turn & Pick<R.Run, "compare">;

export const api = {
  identity: {
    get: () => get<R.Identity>("session"),
    signIn: (key: string) => send<R.Identity>("POST", "session", { key }),
    signOut: () => send("DELETE", "session"),
    join: (code: string, replace: boolean) => send<R.Identity>("POST", "join", { code, replace }),
    handOver: (study: string) => send<R.Identity>("POST", `studies/${study}/hand-over`),
    tablet: () => get<R.Tablet>("tablet"),
  },
  studies: {
    list: () => getAll<R.Study>("studies"),
    get: (id: string) => get<R.Study>(`studies/${id}`),
    add: (fields: Partial<R.Study>) => send<R.Study>("POST", "studies", fields),
    change: (id: string, fields: Partial<R.Study>) => send("PATCH", `studies/${id}`, fields),
    remove: (id: string) => send("DELETE", `studies/${id}`),
    labels: (id: string) => get<Record<R.Target, (string | number)[]>>(`studies/${id}/labels`),
    tokens: (id: string) => getAll<R.StoredToken>(`studies/${id}/tokens`),
    progress: (id: string) => getAll<R.Progress>(`studies/${id}/progress`),
    joinCode: (id: string, uses: number) =>
      send<R.JoinCode>("POST", `studies/${id}/join-codes`, { uses }),
  },
  speakers: {
    ...owned<R.Speaker>("speakers"),
    preview: (study: string, file: Blob, choices: Query) =>
      send<R.RosterPlan>("POST", `studies/${study}/roster-preview`, file, choices),
    import: (study: string, file: Blob, choices: Query) =>
      send<R.Enrolled>("POST", `studies/${study}/roster`, file, choices),
    history: (id: string) => get<R.History>(`speakers/${id}/history`),
  },
  passages: {
    ...owned<R.Passage>("passages"),
    builtIn: () => get<R.Text[]>("built-in-passages"),
    read: (study: string, file: File) =>
      send<R.PassageFile>("POST", `studies/${study}/passage-file`, file, { name: file.name }),
    preview: (
      { text, task, language, syllables, pronunciations }: R.Text,
      scored?: [line: number, scored: boolean],
    ) =>
      send<R.PassagePreview>("POST", "passage-preview", {
        text,
        language,
        syllables,
        pronunciations,
        task,
        scored,
      }),
  },
  promptLists: {
    ...owned<R.PromptList>("scripts"),
    parse: (file: Blob, language: string) =>
      send<R.PromptPreview>("POST", `prompt-preview?language=${language}`, file),
  },
  runs: {
    ...owned<R.Run>("runs"),
    begin: (study: string, plan: object) => send<R.Run>("POST", `studies/${study}/runs`, plan),
    progress: (id: string) => get<R.RunProgress>(`runs/${id}`),
  },
  models: owned<R.Model>("models"),
  streams: {
    page: (query: Query) => get<Page<R.Stream>>("streams", query),
    list: (query: Query) => getAll<R.Stream>("streams", query),
    match: (study: string, paths: string[]) =>
      send<R.Match[]>("POST", `studies/${study}/recording-matches`, { paths }),
    upload(study: string, audio: File, settings: object) {
      const form = new FormData();
      form.set("settings", JSON.stringify(settings));
      form.set("audio", audio);
      return send<R.Stream>("POST", `studies/${study}/recordings`, form);
    },
    get: (id: string) => get<R.Stream>(`streams/${id}`),
    reassign: (id: string, speaker_id: string) => send("PATCH", `streams/${id}`, { speaker_id }),
    remove: (id: string) => send("DELETE", `streams/${id}`),
    events: (id: string, query?: Query) => get<R.StreamEvent[]>(`streams/${id}/events`, query),
    audio: (id: string, start: number, end: number) =>
      address(`streams/${id}/audio`, { start: start.toFixed(3), end: end.toFixed(3) }),
    bounds: (id: string) => get<R.Bounds>(`streams/${id}/bounds`),
    setBounds: (id: string, bounds: Partial<R.Bounds>) =>
      send<R.Stream>("PUT", `streams/${id}/bounds`, bounds),
    take: (id: string, index: number, take: Asked & { breaks: number[]; verdict?: R.Verdict }) =>
      send<R.Take>("PUT", `streams/${id}/tokens/${index}/take`, take),
    cue: (id: string, run: string, showing: (Asked & { since: number }) | null) =>
      send("PUT", `streams/${id}/cue`, { run, showing }),
  },
  tokens: corrected<R.StoredToken>("token"),
  words: corrected<R.StoredWord>("word"),
  keys: {
    list: () => getAll<R.Key>("keys"),
    add: (fields: Partial<R.Key>) => send<R.NewKey>("POST", "keys", fields),
    revoke: (id: string) => send("DELETE", `keys/${id}`),
  },
  recorders: {
    list: (study?: string) => getAll<R.Recorder>("recorders", { study }),
    move: (device: string, study: string) =>
      send("PUT", `recorders/${encodeURIComponent(device)}`, { study }),
    remove: (device: string) => send("DELETE", `recorders/${encodeURIComponent(device)}`),
    command: (device: string, message: object) =>
      send("POST", `recorders/${encodeURIComponent(device)}/command`, message),
  },
};
