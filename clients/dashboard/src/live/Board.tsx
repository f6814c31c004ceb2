import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { api } from "../server/api";
import { inNameOrder } from "../ui/format";
import { FRESH_SECONDS, useLoad } from "../ui/load";
import { Notice } from "../ui/parts";
import { Feed } from "./feed";
import { Recorders } from "./Recorders";
import type { LiveStream } from "./stream";
import { Tile } from "./Tile";

const PATIENCE = 3;
const RECORDER_SECONDS = 2;

/** A tile for each stream of a class, or of every class. Those who need help come first. */
export function Board({ study, empty }: { study?: string; empty: ComponentChildren }) {
  const feed = useMemo(() => new Feed(study), [study]);
  useEffect(() => {
    feed.open();
    return () => feed.close();
  }, [feed]);
  useLoad(() => feed.refresh(), [feed, feed.streamChanges.value], FRESH_SECONDS);
  // The live feed says only whether a recorder is online, and not what it is doing.
  const changes = feed.recorderChanges.value;
  const loaded = useLoad(() => api.recorders.list(study), [study, changes], RECORDER_SECONDS);
  const recorders = loaded.value ?? [];
  const offline = new Set(recorders.filter(({ online }) => !online).map(({ device }) => device));

  const shown =
    feed.shown.value && inNameOrder(feed.shown.value).sort((a, b) => a.urgency - b.urgency);
  if (feed.failures.value > PATIENCE) {
    return (
      <Notice kind="problem">
        Tonelark answers, but its live connection does not get through. If there is a proxy in front
        of it, let websockets pass. This page keeps trying.
      </Notice>
    );
  }
  if (!shown) return <p class="loading">Loading…</p>;
  const live = shown.filter(({ state }) => state !== "ended");
  const finished = shown.filter(({ state }) => state === "ended");
  const size = live.length <= 2 && shown.length <= 8 ? "roomy" : "small";
  const sending = live.filter(
    ({ state, stored }) => state === "live" && stored?.recorder === false,
  );

  function section(streams: LiveStream[], name: string) {
    const needy = streams.filter(({ urgency }) => urgency < 2).length;
    return (
      streams.length > 0 && (
        <section class="board">
          <h2>
            {streams.length} {name}
            {needy > 0 && <span class="badge missed">{needy} may need help</span>}
          </h2>
          <ul class={`tiles ${size}`}>
            {streams.map((stream) => (
              <Tile
                key={stream.id}
                stream={stream}
                size={size}
                offline={offline.has(stream.opening?.device ?? "")}
              />
            ))}
          </ul>
        </section>
      )
    );
  }
  return (
    <>
      {shown.length ? section(live, "live") : empty}
      <Recorders
        recorders={recorders}
        sending={sending.map(({ opening }) => opening?.device)}
        onChange={loaded.reload}
      />
      {section(finished, "finished")}
    </>
  );
}
