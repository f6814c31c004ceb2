import { navigate } from "wouter-preact/use-hash-location";
import { HttpsNotice } from "../audio/MicrophoneCheck";
import { api } from "../server/api";
import type { PromptList, Speaker, Study } from "../server/types";
import { count } from "../ui/format";
import { type Entries, Form, Input, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { Card } from "../ui/parts";
import { Lobby } from "./Studio";

/** From a prompt list to a run on the server. */
export function Plan({ study, listId }: { study: Study; listId: string }) {
  const loaded = useLoad(
    () => Promise.all([api.promptLists.get(listId), api.speakers.list(study.id)]),
    [listId],
  );
  return (
    <Lobby study={study} title="New session">
      <Loaded from={loaded}>
        {([list, speakers]) => (
          <Card title={list.title} actions={count(list.prompts.length, "prompt")}>
            <HttpsNotice />
            <Form submit="Check the microphone" onSubmit={(entries) => begin(entries, list)}>
              <PlanFields study={study} list={list} speakers={speakers} />
            </Form>
          </Card>
        )}
      </Loaded>
    </Lobby>
  );
}

function PlanFields(props: { study: Study; list: PromptList; speakers: Speaker[] }) {
  const { study, list, speakers } = props;
  return (
    <>
      <Input
        label="Speaker"
        name="speaker"
        list="speakers"
        required
        maxLength={200}
        hint="A name or a code. A new one joins the study's speakers."
      />
      <datalist id="speakers">
        {speakers.map(({ id, name }) => (
          <option key={id} value={name} />
        ))}
      </datalist>
      <div class="row">
        <Input
          label="Repetitions"
          name="repetitions"
          type="number"
          min={1}
          max={100}
          required
          defaultValue={String(list.repetitions)}
        />
        <Input
          label="Speaking styles"
          name="styles"
          placeholder="plain, clear"
          defaultValue={list.styles.join(", ")}
          hint="Each style is a block of its own."
        />
      </div>
      <Select
        label="Ask again when a take is unsure or wrong in"
        name="compare"
        options={[
          ["tone,vowel", "tone or vowel"],
          ["tone", "tone"],
          ["vowel", "vowel"],
          ["", "neither"],
        ]}
        hint="A take that is clipped or cut short is always asked for again."
      />
      <Input label="Random order" name="shuffle" type="checkbox" defaultChecked={list.shuffle} />
      <Input
        label="Keep the audio"
        name="keep"
        type="checkbox"
        defaultChecked={study.keep_audio}
        hint="Needed to listen in review, to export WAV files and to retrain."
      />
    </>
  );
}

async function begin(entries: Entries, list: PromptList): Promise<void> {
  const shuffle = entries.ticked("shuffle");
  // Saved with the list, so that the next speaker gets the same design.
  await api.promptLists.change(list.id, {
    repetitions: entries.number("repetitions") ?? 1,
    styles: entries.list("styles"),
    shuffle,
  });
  const { id } = await api.runs.begin(list.study, {
    script: list.id,
    speaker: entries.text("speaker"),
    seed: shuffle ? Math.floor(Math.random() * 2 ** 31) : null,
    compare: entries.list("compare"),
    keep_audio: entries.ticked("keep"),
  });
  navigate(`/run/${list.study}/${id}`, { replace: true });
}
