import { useSignal } from "@preact/signals";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import type { Season, Text } from "../server/types";
import { Form, Input, Select } from "../ui/forms";
import { Card } from "../ui/parts";
import type { Activity } from "./reading";
import { passageOptions, seasonNow } from "./setup";

export interface Choice {
  passage: Text;
  activity: Activity;
  wordsPerMinute: number;
  season: Season;
}

const ACTIVITIES: Record<Activity, [name: string, hint: string]> = {
  follow: ["Follow my voice", "One sentence a screen. Words light up as the child reads them."],
  paced: ["Keep the pace", "One sentence a screen. Words light up at a set pace."],
  minute: ["One minute", "The whole passage, timed. Only this is compared with grade norms."],
};

/** The teacher's part of setting up a device. */
export function Choices(props: { passages: Text[]; onChoose: (choice: Choice) => void }) {
  const activity = useSignal<Activity>("follow");
  const season = useSignal(seasonNow());
  return (
    <Card title="What shall we read?">
      <HttpsNotice />
      <Form
        submit="Ready for the first reader"
        onSubmit={async (entries) =>
          props.onChoose({
            passage: props.passages[entries.number("passage") ?? 0] as Text,
            activity: activity.value,
            wordsPerMinute: entries.number("pace") ?? 0,
            season: season.value,
          })
        }
      >
        <Select label="Passage" name="passage" options={passageOptions(props.passages)} />
        <fieldset class="options">
          <legend>Way of reading</legend>
          {Object.entries(ACTIVITIES).map(([value, [name, hint]]) => (
            <label key={value}>
              <input
                type="radio"
                name="activity"
                checked={activity.value === value}
                onChange={() => (activity.value = value as Activity)}
              />
              <b>{name}</b>
              <small>{hint}</small>
            </label>
          ))}
        </fieldset>
        {activity.value === "paced" && (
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
        {activity.value === "minute" && (
          <Select
            label="Time of the school year"
            hint="Chooses the grade norms."
            value={season.value}
            onChoose={(value) => (season.value = value as Season)}
            options={[
              ["autumn", "Start (autumn)"],
              ["winter", "Middle (winter)"],
              ["spring", "End (spring)"],
            ]}
          />
        )}
      </Form>
    </Card>
  );
}
