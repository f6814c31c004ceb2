import { useSignal } from "@preact/signals";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type {
  Bounds,
  Span,
  StoredWord,
  Stream,
  StreamStart,
  Totals,
  WordLabel,
} from "../server/types";
import { sureness } from "../ui/format";
import { Input } from "../ui/forms";
import { useKeys } from "../ui/keyboard";
import { Button, Card } from "../ui/parts";
import { piecesOf } from "../ui/passage";
import { BoundsCard } from "./BoundsCard";
import { useCorrections } from "./corrections";
import { Controls, focusField, Item, Listener, TypedInput } from "./parts";

/** Each label's first letter is its key, and its mark in the text. */
const LABELS: WordLabel[] = ["correct", "missed", "substituted", "disfluent", "incorrect"];

interface Props {
  stream: Stream;
  opening: StreamStart;
  words: StoredWord[];
  bounds: Bounds;
  onTotals: (totals: Totals | null) => void;
}

export function WordReview({ stream, opening, words, onTotals, ...props }: Props) {
  const bounds = useSignal(props.bounds);
  const firstError = words.findIndex(({ error, scored }) => error && scored);
  const review = useCorrections(api.words, stream.id, words, onTotals, Math.max(0, firstError));
  const { items, place, correct } = review;
  const word = items[place] as StoredWord;
  const { pieces, tail } = piecesOf(opening);
  const places = new Map(items.map(({ index }, at) => [index, at]));
  function mark(label: WordLabel) {
    correct({ label });
    if (label === "substituted") focusField("said");
  }
  function bound(changes: Partial<Bounds>) {
    review.changeAll(async () => {
      const wanted = { ...bounds.value, ...changes };
      const { totals } = await api.streams.setBounds(stream.id, wanted);
      bounds.value = wanted;
      return totals;
    });
  }
  useKeys({
    ...review.keys,
    ...Object.fromEntries(LABELS.map((label) => [label[0], () => mark(label)])),
  });

  return (
    <div class="review">
      <div class="stack">
        <Card title="Word by word">
          <p class="marked" dir="auto">
            {pieces.map(({ before, text }, index) => {
              const at = places.get(index) ?? -1;
              const read = items[at];
              return (
                <>
                  {before}
                  {read ? (
                    <Item
                      class={`word ${read.scored ? read.label : "unreached"}`}
                      label={`${text}: ${read.scored ? read.label : "not scored"}`}
                      selected={at === place}
                      onClick={() => review.select(at)}
                    >
                      <span>{text}</span>
                      {read.scored && read.label !== "correct" && (
                        <sup>
                          {index === bounds.value.stuck
                            ? "stuck"
                            : (read.said ?? read.label[0]?.toUpperCase())}
                        </sup>
                      )}
                    </Item>
                  ) : (
                    <span class="unreached">{text}</span>
                  )}
                </>
              );
            })}
            {tail}
          </p>
          <small>
            Select a word to hear it; <kbd>←</kbd> <kbd>→</kbd> move on. Words without a colour do
            not count: they are headings, lie outside the reading, or could not be judged.
          </small>
        </Card>
        {stream.totals && (
          <BoundsCard
            stream={stream}
            bounds={bounds.value}
            word={word}
            unreached={places.has(word.index + 1) ? undefined : pieces[word.index + 1]?.text}
            onChange={bound}
          />
        )}
      </div>
      <div class="inspector">
        <Card
          title={`“${word.text}”`}
          actions={word.checked && <span class="badge correct">Checked</span>}
        >
          {word.heard_as && (
            <p class="heard">
              heard: <b title={word.heard ?? ""}>{word.heard_as}</b>
            </p>
          )}
          <Listener
            stream={stream}
            span={spanOf(items, place)}
            plays={review.plays}
            onMove={word.start === null ? undefined : ({ start, end }) => correct({ start, end })}
          />
          <fieldset class="choices" disabled={!isAdmin.value}>
            <legend>How it was read</legend>
            {LABELS.map((label) => (
              <Button key={label} pressed={label === word.label} onClick={() => mark(label)}>
                <span class={`word ${label}`}>
                  <span>{label}</span>
                </span>
                <kbd>{label[0]?.toUpperCase()}</kbd>
              </Button>
            ))}
          </fieldset>
          <fieldset class="stack" disabled={!isAdmin.value}>
            <legend class="unseen">Details</legend>
            <TypedInput
              key={word.index}
              label="What was said instead"
              name="said"
              value={word.said ?? ""}
              onType={(said) => correct(said ? { label: "substituted", said } : { said: null })}
            />
            <Input
              label="Counts as an error"
              type="checkbox"
              checked={word.error}
              onChange={(event) => correct({ error: event.currentTarget.checked })}
            />
            {!word.model.scored && (
              <Input
                label="Part of the reading"
                type="checkbox"
                checked={word.scored}
                onChange={(event) => correct({ scored: event.currentTarget.checked })}
              />
            )}
          </fieldset>
          <small>
            {bounds.value.stuck === word.index
              ? "The child stuck here, so it is an error."
              : `The model marked it ${word.model.label} (${sureness(word.confidence)} sure).`}
          </small>
          <Controls checked={word.checked} unsaved={review.unsaved} keys={review.keys} />
        </Card>
      </div>
    </div>
  );
}

/** A missed word has no time of its own, so it plays with the words either side of it. */
function spanOf(words: StoredWord[], place: number): Span {
  const before = words
    .slice(0, place + 1)
    .reverse()
    .find(({ start }) => start !== null);
  const after = words.slice(place).find(({ end }) => end !== null);
  const start = before?.start ?? 0;
  return { start, end: after?.end ?? (before?.end ?? start) + 1 };
}
