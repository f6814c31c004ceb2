import { useSignal } from "@preact/signals";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import type { Text } from "../server/types";
import { Form, Input, Select } from "../ui/forms";
import { Card } from "../ui/parts";
import type { Activity } from "./reading";
import { MINUTE, passageOptions } from "./setup";

export interface Choice {
  passage: Text;
  activity: Activity;
  wordsPerMinute: number;
  /** Seconds, for a timed reading. */
  limit: number;
}

const ACTIVITIES: Record<Activity, [name: string, hint: string]> = {
  follow: ["Follow my voice", "One sentence a screen. Words light up as the child reads them."],
  paced: ["Keep the pace", "One sentence a screen. Words light up at a set pace."],
  minute: ["One minute", "The whole passage, timed from the first word. It stops by itself."],
};

/** The teacher's part of setting up a device. */
export function Choices(props: { passages: Text[]; onChoose: (choice: Choice) => void }) {
  const way = useSignal<Activity>("follow");
  const place = useSignal("0");
  const passage = props.passages[Number(place.value)] as Text;
  const activity = passage.task === "passage" ? way.value : "minute";
  return (
    <Card title="What shall we read?">
      <HttpsNotice />
      <Form
        submit="Ready for the first reader"
        onSubmit={async (entries) =>
          props.onChoose({
            passage,
            activity,
            wordsPerMinute: entries.number("pace") ?? 0,
            limit: entries.number("limit") ?? MINUTE,
          })
        }
      >
        <Select
          label="Passage"
          value={place.value}
          onChoose={(value) => (place.value = value)}
          options={passageOptions(props.passages)}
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
            defaultValue="80"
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
            defaultValue={String(MINUTE)}
            hint="From the child's first word."
          />
        )}
      </Form>
    </Card>
  );
}
