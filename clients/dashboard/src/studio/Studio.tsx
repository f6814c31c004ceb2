import { useSignal } from "@preact/signals";
import { AppWindow, ArrowLeft } from "lucide-preact";
import { Link } from "wouter-preact";
import { HttpsNotice, MicrophoneCheck, useMicrophone } from "../audio/MicrophoneCheck";
import { api } from "../server/api";
import type { PromptList, Speaker, Study } from "../server/types";
import { count } from "../ui/format";
import { type Entries, Form, Input, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { Button, Card, Heading } from "../ui/parts";
import { Experimenter } from "./Experimenter";
import { type Plan, Run } from "./run";
import { openSpeakerWindow } from "./SpeakerScreen";

/** From a prompt list to a session: the plan, the microphone check, and then the run. */
export function Studio({ study, listId }: { study: Study; listId: string }) {
  const access = useMicrophone();
  const plan = useSignal<Plan | null>(null);
  const run = useSignal<Run | null>(null);
  const loaded = useLoad(
    () => Promise.all([api.promptLists.get(listId), api.speakers.list(study.id)]),
    [listId],
  );
  if (run.value) return <Experimenter run={run.value} study={study.id} />;

  const planned = plan.value;
  return (
    <main class="page narrow">
      <Heading title="New session" above={study.name}>
        <Link class="button quiet" href={`/study/${study.id}`}>
          <ArrowLeft /> Back
        </Link>
      </Heading>
      {planned ? (
        <Card title="Check the microphone" actions={count(planned.schedule.length, "prompt")}>
          <MicrophoneCheck
            access={access}
            start="Start the session"
            onStart={(microphone) => {
              run.value = new Run(microphone, planned);
            }}
          />
          <div class="check">
            <Button icon={AppWindow} look="quiet" onClick={openSpeakerWindow}>
              Open the speaker's screen in its own window
            </Button>
          </div>
        </Card>
      ) : (
        <Loaded from={loaded}>
          {([list, speakers]) => (
            <Card title={list.title} actions={count(list.prompts.length, "prompt")}>
              <HttpsNotice />
              <Form
                submit="Check the microphone"
                onSubmit={async (entries) => {
                  plan.value = await planOf(entries, study, list);
                  await access.open();
                }}
              >
                <PlanFields study={study} list={list} speakers={speakers} />
              </Form>
            </Card>
          )}
        </Loaded>
      )}
    </main>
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
        label="Ask again when a take is clipped, unsure, or differs in"
        name="compare"
        options={[
          ["both", "tone or vowel"],
          ["tone", "tone"],
        ]}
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

async function planOf(entries: Entries, study: Study, list: PromptList): Promise<Plan> {
  const repetitions = entries.number("repetitions") ?? 1;
  const styles = entries.list("styles");
  const shuffle = entries.ticked("shuffle");
  const seed = shuffle ? Math.floor(Math.random() * 2 ** 31) : null;
  // The next speaker gets the same design.
  await api.promptLists.change(list.id, { repetitions, styles, shuffle });
  return {
    prompts: list.prompts,
    schedule: await api.promptLists.schedule(list.id, { repetitions, style: styles, seed }),
    compare: entries.text("compare") === "both" ? ["tone", "vowel"] : ["tone"],
    language: study.prompt_language,
    start: {
      study: study.id,
      speaker: entries.text("speaker"),
      title: list.title,
      keep_audio: entries.ticked("keep"),
    },
  };
}
