import { CircleAlert, TriangleAlert, WifiOff } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { Link } from "wouter-preact";
import { Chart } from "../plots/Chart";
import { TokenChip } from "../plots/TokenChip";
import type { StreamStart } from "../server/types";
import { clock, count, figure, INCOMPLETE, sureness } from "../ui/format";
import { CategoryBadge } from "../ui/parts";
import { piecesOf } from "../ui/passage";
import { plainly } from "../ui/plainly";
import type { LiveStream } from "./stream";

const URGENCIES = ["struggling", "fault", "", "finished"];
/** The words shown either side of a reader's place, and the latest tokens shown. */
const WORDS_AROUND = { small: 6, roomy: 28 };
const TOKENS_SHOWN = { small: 6, roomy: 10 };

interface Props {
  stream: LiveStream;
  /** With only a few live streams, a tile has room to show more. */
  size: "small" | "roomy";
}

export function Tile({ stream, size, offline }: Props & { offline: boolean }) {
  return useMemo(() => {
    const { opening, state, failure, warning, stored } = stream;
    // A recorder that sends its audio needs no broker for that, so its status does not count.
    const away = state === "interrupted" || (offline && stored?.recorder && state === "live");
    const live = state === "live" && !away;
    return (
      <li class={`tile ${URGENCIES[stream.urgency]}`}>
        <header>
          <h3>
            <Link href={`/review/${stream.id}`}>{stream.name}</Link>
          </h3>
          <span class={`state ${live ? "live" : ""} ${stream.speaking ? "speaking" : ""}`}>
            {away ? "Offline" : live ? "Live" : failure ? "Stopped" : "Finished"}
            {` · ${clock(stream.seconds)}`}
          </span>
        </header>
        {opening?.mode === "reading" ? (
          <Reader stream={stream} size={size} />
        ) : (
          <Speaker stream={stream} size={size} />
        )}
        {stored?.incomplete && !failure && (
          <p class="alarm">
            <TriangleAlert /> Incomplete. {INCOMPLETE[stored.incomplete][1]}
          </p>
        )}
        {away && (
          <p class="alarm">
            <WifiOff /> The device has lost its connection. It catches up when it is back.
          </p>
        )}
        {warning && !away && (
          <p class="alarm">
            <TriangleAlert /> {plainly(warning)}
          </p>
        )}
        {failure && (
          <p class="alarm">
            <CircleAlert /> {failure}
          </p>
        )}
      </li>
    );
  }, [stream, stream.version, size, offline]);
}

function Reader({ stream, size }: Props) {
  const { opening, skill, errors } = stream;
  const { pieces: words, tail } = useMemo(() => piecesOf(opening as StreamStart), [opening]);
  const passed = opening?.words?.slice(0, stream.sentence).flat().length ?? 0;
  const place = errors.length || passed;
  const around = WORDS_AROUND[size];
  // The text moves on in steps, since text that creeps is hard to read.
  const step = (Math.round(place / around) - 1) * around;
  const from = Math.max(0, Math.min(step, words.length - 2 * around));
  const to = from + 2 * around;
  const isList = opening?.task !== "passage";
  const bySound = !isList && skill?.wcpm == null;
  const confidence = skill?.category && skill.probabilities?.[skill.category];
  return (
    <>
      <div class="estimate">
        <p class="rate">
          <b>{bySound ? figure(skill?.fluency, 1) : figure(skill?.wcpm)}</b>
          {bySound ? "fluency, of 10" : `correct ${isList ? "items" : "words"} a minute`}
        </p>
        <p class="verdict">
          <CategoryBadge category={skill?.category} />
          {confidence != null && <small>{sureness(confidence)} sure</small>}
        </p>
      </div>
      <p class="reason">{skill?.reason ?? "Listening…"}</p>
      {words.length > 0 ? (
        <div class="place">
          <p dir="auto">
            {words.slice(from, to).map(({ before, text }, at) => {
              const look = from + at >= place ? "ahead" : errors[from + at] ? "wrong" : "";
              return (
                <>
                  {(at > 0 || from === 0) && before}
                  <span class={look}>{text}</span>
                </>
              );
            })}
            {to < words.length ? " …" : tail}
          </p>
          <progress value={place} max={words.length} aria-hidden="true" />
          <small>{`${isList ? "Item" : "Word"} ${place} of ${words.length}`}</small>
        </div>
      ) : (
        <small>{count(stream.sentence, "sentence")}</small>
      )}
    </>
  );
}

function Speaker({ stream, size }: Props) {
  const last = stream.tokens.at(-1);
  return (
    <>
      <div class="estimate">
        <p class="rate">
          <b>{stream.tokenCount}</b>
          {stream.tokenCount === 1 ? "token" : "tokens"}
        </p>
        <p class="verdict">
          {last && (
            <span class="badge">
              Sounds {last.gender === "child" ? "like a child" : last.gender}
            </span>
          )}
          <small>{stream.reviewCount} unsure</small>
        </p>
      </div>
      <ol class="chips">
        {stream.tokens.slice(-TOKENS_SHOWN[size]).map((token) => (
          <li key={token.index}>
            <TokenChip token={token} />
          </li>
        ))}
      </ol>
      {size === "roomy" && last && (
        <Chart
          label="Mean pitch contour of each tone"
          data={stream.tokens}
          draw={({ contours }, width) => contours(stream.tokens, width)}
        />
      )}
    </>
  );
}
