import type { ComponentChildren } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { api } from "../server/api";
import { byName } from "../ui/format";
import { useLoad } from "../ui/load";
import { Notice } from "../ui/parts";
import { Feed } from "./feed";
import { Recorders } from "./Recorders";
import { Tile } from "./Tile";

const PATIENCE = 3;

/** A tile for each stream of a class, or of every class. Those who need help come first. */
export function Board({ study, empty }: { study?: string; empty: ComponentChildren }) {
  const feed = useMemo(() => new Feed(study), [study]);
  useEffect(() => {
    feed.open();
    return () => feed.close();
  }, [feed]);
  const loaded = useLoad(() => api.recorders.list(study), [study, feed.recorderChanges.value]);
  const recorders = loaded.value ?? [];
  const offline = new Set(recorders.filter(({ online }) => !online).map(({ device }) => device));

  const shown = feed.shown.value?.toSorted(
    (a, b) => a.urgency - b.urgency || byName(a.name, b.name),
  );
  if (feed.failures.value > PATIENCE) {
    return (
      <Notice kind="problem">
        Tonelark answers, but its live connection does not get through. If there is a proxy in front
        of it, let websockets pass. This page keeps trying.
      </Notice>
    );
  }
  if (!shown) return <p class="loading">Loading…</p>;
  const live = shown.filter(({ state }) => state !== "ended").length;
  const size = live <= 2 && shown.length <= 8 ? "roomy" : "small";
  const needy = shown.filter(({ urgency }) => urgency < 2).length;
  return (
    <>
      {shown.length ? (
        <section class="board">
          <h2>
            {live} live · {shown.length - live} finished
            {needy > 0 && <span class="badge missed">{needy} may need help</span>}
          </h2>
          <ul class={`tiles ${size}`}>
            {shown.map((stream) => (
              <Tile
                key={stream.id}
                stream={stream}
                size={size}
                offline={offline.has(stream.opening?.device ?? "")}
              />
            ))}
          </ul>
        </section>
      ) : (
        empty
      )}
      <Recorders recorders={recorders} onChange={loaded.reload} />
    </>
  );
}
