import { useSignal } from "@preact/signals";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import type { Text } from "../server/types";
import { Form, Input, Select } from "../ui/forms";
import { Card } from "../ui/parts";
import type { Activity } from "./reading";
import { MINUTE, passageOptions } from "./setup";

export interface Choice {
  passage: Text;
  /** As it was chosen. A list's `activity` is always timed. */
  way: Activity;
  activity: Activity;
  wordsPerMinute: number;
  /** Seconds, for a timed reading. */
  limit: number;
}

const PACE = 80;
const ACTIVITIES: Record<Activity, [name: string, hint: string]> = {
  follow: ["Follow my voice", "One sentence a screen. Words light up as the child reads them."],
  paced: ["Keep the pace", "One sentence a screen. Words light up at a set pace."],
  minute: ["One minute", "The whole passage, timed from the first word. It stops by itself."],
};

interface Props {
  passages: Text[];
  last: Choice | null;
  onChoose: (choice: Choice) => void;
}

/** The teacher's part of setting up a device. */
export function Choices({ passages, last, onChoose }: Props) {
  const way = useSignal(last?.way ?? "follow");
  // Not by its place in the list, which may change meanwhile.
  const chosen = useSignal(last?.passage);
  const place = Math.max(
    0,
    passages.findIndex(
      ({ id, title }) => (id ?? title) === (chosen.value?.id ?? chosen.value?.title),
    ),
  );
  const passage = passages[place] as Text;
  const activity = passage.task === "passage" ? way.value : "minute";
  const { wordsPerMinute: pace = PACE, limit = MINUTE } = last ?? {};
  return (
    <Card title="What shall we read?">
      <HttpsNotice />
      <Form
        submit="Ready for the first reader"
        onSubmit={async (entries) =>
          onChoose({
            passage,
            way: way.value,
            activity,
            wordsPerMinute: entries.number("pace") ?? pace,
            limit: entries.number("limit") ?? limit,
          })
        }
      >
        <Select
          label="Passage"
          value={String(place)}
          onChoose={(value) => (chosen.value = passages[Number(value)])}
          options={passageOptions(passages)}
        />
        {passage.task === "passage" && (
          <fieldset class="options">
            <legend>Way of reading</legend>
            {Object.entries(ACTIVITIES).map(([value, [name, hint]]) => (
              <label key={value}>
                <input
                  type="radio"
                  name="activity"
                  checked={activity === value}
                  onChange={() => (way.value = value as Activity)}
                />
                <b>{name}</b>
                <small>{hint}</small>
              </label>
            ))}
          </fieldset>
        )}
        {activity === "paced" && (
          <Input
            label="Words a minute"
            name="pace"
            type="number"
            min={20}
            max={300}
            required
            defaultValue={String(pace)}
          />
        )}
        {activity === "minute" && (
          <Input
            label="Time allowed (seconds)"
            name="limit"
            type="number"
            min={1}
            max={600}
            required
            defaultValue={String(limit)}
            hint="From the child's first word."
          />
        )}
      </Form>
    </Card>
  );
}
