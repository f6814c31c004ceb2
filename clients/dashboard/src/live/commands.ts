/** Commands for a recorder. A broker takes one whether or not anybody hears it, so each is watched. */

import { api } from "../server/api";
import { wait } from "../server/http";
import type { Recorder, Stream } from "../server/types";

const PATIENCE_SECONDS = 15;
const POLL_MILLISECONDS = 300;

const liveOn = ({ device }: Recorder) => api.streams.list({ device, state: "live" });

async function current({ device, study }: Recorder): Promise<Recorder | undefined> {
  return (await api.recorders.list(study)).find((each) => each.device === device);
}

/** The named child's reading that a new one would end. */
export async function readingOn(recorder: Recorder): Promise<Stream | undefined> {
  const [now, [latest]] = await Promise.all([current(recorder), liveOn(recorder)]);
  return now?.health?.state !== "waiting" && latest?.speaker ? latest : undefined;
}

export async function start(recorder: Recorder, fields: object): Promise<void> {
  const before = new Set((await liveOn(recorder)).map(({ id }) => id));
  await command(recorder, { type: "start", ...fields }, async () =>
    (await liveOn(recorder)).some(({ id }) => !before.has(id)),
  );
}

export function stop(recorder: Recorder): Promise<void> {
  return command(
    recorder,
    { type: "end" },
    async () => (await current(recorder))?.health?.state !== "listening",
  );
}

async function command(recorder: Recorder, message: object, obeyed: () => Promise<boolean>) {
  const deadline = Date.now() + PATIENCE_SECONDS * 1000;
  await api.recorders.command(recorder.device, message);
  while (!(await obeyed())) {
    if (Date.now() > deadline) {
      const advice = "Check its power, microphone and network, then try again.";
      throw new Error(`${recorder.device} did not answer. ${advice}`);
    }
    await wait(POLL_MILLISECONDS);
  }
}
