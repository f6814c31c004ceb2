import { Check, Trash2 } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { StoredPlots } from "../plots/StoredPlots";
import { TokenChip } from "../plots/TokenChip";
import { api } from "../server/api";
import { isAdmin, studies } from "../server/identity";
import type { StoredToken, Stream, Target, Totals } from "../server/types";
import { count, figure, labelOf, sureness } from "../ui/format";
import { Select } from "../ui/forms";
import { useKeys } from "../ui/keyboard";
import { Button, Card } from "../ui/parts";
import { useCorrections } from "./corrections";
import { doubtful } from "./doubts";
import { Controls, focusField, Item, Listener, TypedInput } from "./parts";

interface Props {
  stream: Stream;
  tokens: StoredToken[];
  labels: Record<Target, (string | number)[]>;
  onTotals: (totals: Totals | null) => void;
}

export function TokenReview({ stream, tokens, labels, onTotals }: Props) {
  const doubts = useMemo(() => doubtful(tokens), [tokens]);
  const ordered = useMemo(() => [...new Set([...doubts, ...tokens])], [doubts]);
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

  const first = items.slice(0, doubts.length);
  const list = (from: number, to?: number) => (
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
          {first.length > 0 && (
            <Card
              title="Listen to these first"
              actions={`${first.filter(({ checked }) => checked).length} of ${first.length} checked`}
            >
              {list(0, first.length)}
            </Card>
          )}
          {items.length > first.length && (
            <Card
              title={first.length ? "The rest" : "Tokens"}
              actions={count(items.length - first.length, "token")}
            >
              {list(first.length)}
            </Card>
          )}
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
            <Controls checked={token.checked} keys={review.keys}>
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
