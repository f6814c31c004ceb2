import { Undo2 } from "lucide-preact";
import { isAdmin } from "../server/identity";
import type { Bounds, StoredWord, Stream } from "../server/types";
import { Input } from "../ui/forms";
import { Button, Card } from "../ui/parts";

interface Props {
  stream: Stream;
  bounds: Bounds;
  word: StoredWord;
  /** The word that follows, if it was never reached and so cannot be selected. */
  unreached?: string;
  onChange: (changes: Partial<Bounds>) => void;
}

/** The examiner's stopwatch, in a teacher's hands. */
export function BoundsCard({ stream, bounds, word, unreached, onChange }: Props) {
  const time = (label: string, side: "start" | "stop") => (
    <Input
      label={label}
      type="number"
      min={0}
      step={0.01}
      value={(bounds[side] ?? stream.totals?.clock?.[side])?.toFixed(2) ?? ""}
      onChange={({ currentTarget: { value } }) =>
        onChange({ [side]: value ? Number(value) : null })
      }
    />
  );
  const isSet = Object.values(bounds).some((value) => value !== null);
  return (
    <Card title="Start and stop">
      <fieldset class="stack" disabled={!isAdmin.value}>
        <legend class="unseen">The part that is scored</legend>
        <div class="actions">
          <Button disabled={word.start === null} onClick={() => onChange({ start: word.start })}>
            Starts here
          </Button>
          <Button
            disabled={word.end === null}
            onClick={() => onChange({ stop: word.end, stuck: null })}
          >
            Stops here
          </Button>
          <Button
            pressed={bounds.stuck === word.index}
            onClick={() =>
              onChange({ stuck: bounds.stuck === word.index ? null : word.index, stop: null })
            }
          >
            Stuck here
          </Button>
          {unreached && bounds.stuck !== word.index && (
            <Button onClick={() => onChange({ stuck: word.index + 1, stop: null })}>
              Stuck on “{unreached}”
            </Button>
          )}
        </div>
        <div class="row">
          {time("Clock starts (s)", "start")}
          {time("Clock stops (s)", "stop")}
        </div>
        <small>
          The word where a child stuck is an error, later words do not count, and the clock runs its
          full time.
        </small>
        {isSet && (
          <Button
            icon={Undo2}
            look="quiet"
            onClick={() => onChange({ start: null, stop: null, stuck: null })}
          >
            Back to the model's start and stop
          </Button>
        )}
      </fieldset>
    </Card>
  );
}
