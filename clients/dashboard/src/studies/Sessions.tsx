import { useSignal } from "@preact/signals";
import { Archive } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import type { Query } from "../server/http";
import { studies, zoneOf } from "../server/identity";
import type { Stream } from "../server/types";
import { clock, count, moment, NONE, nameOf, rateOf } from "../ui/format";
import { Input } from "../ui/forms";
import { FRESH_SECONDS, Loaded, useLoad } from "../ui/load";
import { Button, Card, Empty, ResultBadge, Table } from "../ui/parts";

const PAGE = 25;

interface Place {
  search: string;
  cursors: string[];
}

/** Stored sessions, newest first, a page at a time. */
export function Sessions({ filter, actions }: { filter: Query; actions?: ComponentChildren }) {
  // In the browser's history, so that Back returns to it, and not in the address, which is shared.
  const place = useSignal<Place>(history.state?.sessions ?? { search: "", cursors: [] });
  const { search, cursors } = place.value;
  const query = { ...filter, q: search, cursor: cursors.at(-1), limit: PAGE };
  const page = useLoad(() => api.streams.page(query), [JSON.stringify(query)], FRESH_SECONDS);
  const searched = useSignal(search !== "");
  const everywhere = !filter.study && !filter.speaker;

  function go(changes: Partial<Place>) {
    place.value = { ...place.value, ...changes };
    searched.value = true;
    history.replaceState({ sessions: place.value }, "");
  }

  if (page.value?.items.length === 0 && !searched.value) {
    return (
      <Empty icon={Archive} title="No sessions yet">
        <p>Every reading and recording is kept here, ready to review and export.</p>
      </Empty>
    );
  }
  return (
    <Card title="Sessions" actions={actions}>
      <Input
        label="Search by name, title or device"
        type="search"
        value={search}
        maxLength={200}
        onInput={(event) => go({ search: event.currentTarget.value, cursors: [] })}
      />
      <Loaded from={page}>
        {({ items, next }) => (
          <>
            <Table
              name="List of sessions"
              columns={[
                "Who",
                ...(everywhere ? ["Class or study"] : []),
                "Result",
                "When",
                "What",
                "Length",
              ]}
            >
              {items.map((stream) => (
                <tr key={stream.id}>
                  <th scope="row">
                    <Link href={`/review/${stream.id}`}>
                      {nameOf(stream.id, stream.speaker, stream.device)}
                    </Link>
                  </th>
                  {everywhere && (
                    <td>{studies.value.find(({ id }) => id === stream.study)?.name}</td>
                  )}
                  <td>
                    <Result stream={stream} />
                  </td>
                  <td>{moment(stream.started_at, zoneOf(stream))}</td>
                  <td>{stream.title ?? (stream.mode === "tokens" ? "Tokens" : "Reading")}</td>
                  <td>{stream.totals ? clock(stream.totals.seconds) : NONE}</td>
                </tr>
              ))}
            </Table>
            {!items.length && <p class="muted">No session matches that.</p>}
            <div class="actions">
              {cursors.length > 0 && (
                <Button onClick={() => go({ cursors: cursors.slice(0, -1) })}>Newer</Button>
              )}
              {next && <Button onClick={() => go({ cursors: [...cursors, next] })}>Older</Button>}
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function Result({ stream }: { stream: Stream }) {
  const { totals, state, mode } = stream;
  if (!totals) return <span class="badge">{state === "live" ? "Live" : "Stopped early"}</span>;
  if (mode === "tokens") {
    return (
      <>
        {count(totals.tokens ?? 0, "token")}{" "}
        {Boolean(totals.review) && <span class="badge missed">{totals.review} to check</span>}
      </>
    );
  }
  return (
    <>
      <ResultBadge stream={stream} /> {rateOf(stream)}
    </>
  );
}
