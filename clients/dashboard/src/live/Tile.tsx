import { CircleAlert, TriangleAlert, WifiOff } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { Link } from "wouter-preact";
import { TokenChip } from "../plots/TokenChip";
import { clock, count, figure, percent } from "../ui/format";
import { CategoryBadge } from "../ui/parts";
import type { Progress } from "./progress";

const URGENCIES = ["struggling", "fault", "", "finished"];
/** The words shown either side of a reader's place. */
const [BEFORE, AFTER] = [6, 6];

export function Tile({ progress, offline }: { progress: Progress; offline: boolean }) {
  return useMemo(() => {
    const { opening, state, failure, warning } = progress;
    const away = state === "interrupted" || (offline && state === "live");
    const live = state === "live" && !away;
    return (
      <li class={`tile ${URGENCIES[progress.urgency]}`}>
        <header>
          <h3>
            <Link href={`/review/${progress.stream}`}>{progress.name}</Link>
          </h3>
          <span class={`state ${live ? "live" : ""} ${progress.speaking ? "speaking" : ""}`}>
            {away ? "Offline" : live ? "Live" : failure ? "Stopped" : "Finished"}
            {` · ${clock(progress.seconds)}`}
          </span>
        </header>
        {opening?.mode === "reading" ? (
          <Reader progress={progress} />
        ) : (
          <Speaker progress={progress} />
        )}
        {away && (
          <p class="alarm">
            <WifiOff /> The device has lost its connection. It catches up when it is back.
          </p>
        )}
        {warning && !away && (
          <p class="alarm">
            <TriangleAlert /> {warning.message}
          </p>
        )}
        {failure && (
          <p class="alarm">
            <CircleAlert /> {failure}
          </p>
        )}
      </li>
    );
  }, [progress, progress.version, offline]);
}

function Reader({ progress }: { progress: Progress }) {
  const { opening, skill, errors } = progress;
  const sentences = opening?.words ?? [];
  const words = sentences.flat();
  const place = Math.max(errors.length, sentences.slice(0, progress.sentence).flat().length);
  const from = Math.max(0, Math.min(place - BEFORE, words.length - BEFORE - AFTER));
  const confidence = skill?.category && skill.probabilities?.[skill.category];
  return (
    <>
      <div class="estimate">
        <p class="rate">
          <b>{figure(skill?.wcpm ?? skill?.fluency, skill?.wcpm == null ? 1 : 0)}</b>
          {skill?.wcpm == null ? "fluency, of 10" : "correct a minute"}
        </p>
        <p class="verdict">
          <CategoryBadge category={skill?.category} />
          {confidence != null && <small>{percent(confidence)} sure</small>}
        </p>
      </div>
      <p class="reason">{skill?.reason ?? "Listening…"}</p>
      {words.length > 0 ? (
        <div class="place">
          <p dir="auto">
            {words.slice(from, place + AFTER).map((word, at) => {
              const look = from + at >= place ? "ahead" : errors[from + at] ? "wrong" : "";
              return (
                <>
                  <span class={look}>{word}</span>{" "}
                </>
              );
            })}
          </p>
          <progress value={place} max={words.length} aria-hidden="true" />
          <small>{`Word ${place} of ${words.length}`}</small>
        </div>
      ) : (
        <small>{count(progress.sentence, "sentence")}</small>
      )}
    </>
  );
}

function Speaker({ progress }: { progress: Progress }) {
  const last = progress.tokens.at(-1);
  return (
    <>
      <div class="estimate">
        <p class="rate">
          <b>{progress.tokenCount}</b>
          {progress.tokenCount === 1 ? "token" : "tokens"}
        </p>
        <p class="verdict">
          {last && (
            <span class="badge">
              Sounds {last.gender === "child" ? "like a child" : last.gender}
            </span>
          )}
          <small>{progress.reviewCount} to check</small>
        </p>
      </div>
      <ol class="chips">
        {progress.tokens.map((token) => (
          <li key={token.index}>
            <TokenChip token={token} />
          </li>
        ))}
      </ol>
    </>
  );
}
