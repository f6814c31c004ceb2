import { Check, Trash2 } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { StoredPlots } from "../plots/StoredPlots";
import { TokenChip } from "../plots/TokenChip";
import { api } from "../server/api";
import { isAdmin, studies } from "../server/identity";
import type { StoredToken, Stream, Take, Target, Totals } from "../server/types";
import { count, figure, labelOf, sureness, VERDICTS } from "../ui/format";
import { Select } from "../ui/forms";
import { useKeys } from "../ui/keyboard";
import { Button, Card } from "../ui/parts";
import { useCorrections } from "./corrections";
import { Controls, focusField, Item, Listener, TypedInput } from "./parts";

interface Props {
  stream: Stream;
  tokens: StoredToken[];
  labels: Record<Target, (string | number)[]>;
  onTotals: (totals: Totals | null) => void;
}

const GROUPS = ["Listen to these first", "Rejected takes", "The rest"];

function groupOf({ take, doubtful }: StoredToken): number {
  if (take && take.verdict !== "kept") return 1;
  return doubtful ? 0 : 2;
}

function turnOf({ style, repetition, take }: Take): string {
  return [style, `repetition ${repetition}`, `take ${take}`].filter(Boolean).join(", ");
}

export function TokenReview({ stream, tokens, labels, onTotals }: Props) {
  // As they were loaded, so that a corrected token does not jump to another group.
  const ordered = useMemo(() => [...tokens].sort((a, b) => groupOf(a) - groupOf(b)), [tokens]);
  const groups = ordered.map(groupOf);
  const review = useCorrections(api.tokens, stream.id, ordered, onTotals);
  const { items, place, correct } = review;
  const token = items[place] as StoredToken;
  const language = studies.value.find(({ id }) => id === stream.study)?.prompt_language;
  const genders = labels.gender.map(String);
  const discard = () => correct({ discarded: !token.discarded });
  useKeys({
    ...review.keys,
    ...Object.fromEntries(labels.tone.map((tone, at) => [at + 1, () => correct({ tone })])),
    v: () => focusField("vowel"),
    g: () => correct({ gender: genders[(genders.indexOf(token.gender) + 1) % genders.length] }),
    x: discard,
  });

  const list = (from: number, to: number) => (
    <div class="tokens">
      {items.slice(from, to).map((each, at) => (
        <Item
          key={each.index}
          class={each.discarded ? "token discarded" : "token"}
          selected={from + at === place}
          onClick={() => review.select(from + at)}
        >
          <small>
            {each.index + 1}
            {each.take && <span lang={language}> · {each.take.prompt.text}</span>}
          </small>
          <TokenChip token={each} />
          {each.take && (
            <span class="turn">
              {VERDICTS[each.take.verdict]} · {each.take.style} #{each.take.repetition}
            </span>
          )}
          {each.checked && (
            <Check
              role="img"
              aria-hidden={false}
              aria-label={each.discarded ? "discarded" : "checked"}
            />
          )}
        </Item>
      ))}
    </div>
  );
  const { model, confidence, take } = token;
  return (
    <>
      <div class="review">
        <div class="stack">
          {[...new Set(groups)].map((group, _, shown) => {
            const [from, to] = [groups.indexOf(group), groups.lastIndexOf(group) + 1];
            const left = items.slice(from, to).filter((each) => each.doubtful && !each.checked);
            return (
              <Card
                key={group}
                title={(shown[0] !== 2 && GROUPS[group]) || "Tokens"}
                actions={`${count(to - from, "token")}${left.length ? `, ${left.length} to check` : ""}`}
              >
                {list(from, to)}
              </Card>
            );
          })}
          <small>
            <kbd>←</kbd> <kbd>→</kbd> move between tokens and play them. Drag an edge of the shaded
            part to move a boundary.
          </small>
        </div>
        <div class="inspector">
          <Card
            title={`Token ${token.index + 1}: ${labelOf(token)}`}
            actions={take && <span class="badge">Prompt: {take.prompt.text}</span>}
          >
            {take && (
              <small>
                {VERDICTS[take.verdict]}: {turnOf(take)}.
              </small>
            )}
            <Listener
              stream={stream}
              span={token}
              plays={review.plays}
              onMove={({ start, end }) => correct({ start, end })}
            />
            <fieldset class="choices" disabled={!isAdmin.value}>
              <legend>Tone (number keys)</legend>
              {labels.tone.map((tone) => (
                <Button
                  key={tone}
                  pressed={String(tone) === String(token.tone)}
                  onClick={() => correct({ tone })}
                >
                  {tone}
                </Button>
              ))}
            </fieldset>
            <fieldset class="row" disabled={!isAdmin.value}>
              <legend class="unseen">Vowel and gender</legend>
              <TypedInput
                key={`${token.index} ${token.vowel}`}
                label="Vowel (V)"
                name="vowel"
                list="vowels"
                value={token.vowel}
                onType={(vowel) => vowel && correct({ vowel })}
              />
              <Select
                label="Sounds like (G)"
                value={token.gender}
                options={[...new Set([...genders, token.gender])].map((gender) => [gender, gender])}
                onChoose={(gender) => correct({ gender })}
              />
            </fieldset>
            <datalist id="vowels">
              {labels.vowel.map((vowel) => (
                <option key={vowel} value={vowel} />
              ))}
            </datalist>
            <small>
              The model heard tone {model.tone} ({sureness(confidence.tone)}), {model.vowel} (
              {sureness(confidence.vowel)}), {model.gender} ({sureness(confidence.gender)}). F1{" "}
              {figure(token.f1)} Hz, F2 {figure(token.f2)} Hz.{token.clipped && " It is clipped."}
            </small>
            <Controls checked={token.checked} unsaved={review.unsaved} keys={review.keys}>
              <Button icon={Trash2} look="quiet" onClick={discard}>
                {token.discarded ? "Restore" : "Discard"} <kbd>X</kbd>
              </Button>
            </Controls>
          </Card>
        </div>
      </div>
      <StoredPlots tokens={items} />
    </>
  );
}
