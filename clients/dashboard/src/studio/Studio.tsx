import { useSignal } from "@preact/signals";
import { AppWindow, ArrowLeft } from "lucide-preact";
import { Link } from "wouter-preact";
import { HttpsNotice, MicrophoneCheck, useMicrophone } from "../audio/MicrophoneCheck";
import { api } from "../server/api";
import type { Script, Speaker, Study } from "../server/records";
import { count } from "../ui/format";
import { type Entries, Form, Input, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { Button, Card, Heading } from "../ui/parts";
import { Experimenter } from "./Experimenter";
import { type Plan, Run } from "./run";
import { openSpeakerWindow } from "./SpeakerScreen";

/** From a prompt list to a session: the plan, the microphone check, and then the run. */
export function Studio({ study, scriptId }: { study: Study; scriptId: string }) {
  const access = useMicrophone();
  const plan = useSignal<Plan | null>(null);
  const run = useSignal<Run | null>(null);
  const lists = useLoad(
    () => Promise.all([api.scripts.get(scriptId), api.speakers.list(study.id)]),
    [scriptId],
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
        <Loaded from={lists}>
          {([script, speakers]) => (
            <Card title={script.title} actions={count(script.prompts.length, "prompt")}>
              <HttpsNotice />
              <Form
                submit="Check the microphone"
                onSubmit={async (entries) => {
                  plan.value = await planOf(entries, study, script);
                  await access.open();
                }}
              >
                <PlanFields study={study} script={script} speakers={speakers} />
              </Form>
            </Card>
          )}
        </Loaded>
      )}
    </main>
  );
}

function PlanFields(props: { study: Study; script: Script; speakers: Speaker[] }) {
  const { study, script, speakers } = props;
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
          defaultValue={String(script.repetitions)}
        />
        <Input
          label="Speaking styles"
          name="styles"
          placeholder="plain, clear"
          defaultValue={script.styles.join(", ")}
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
      <Input label="Random order" name="shuffle" type="checkbox" defaultChecked={script.shuffle} />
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

async function planOf(entries: Entries, study: Study, script: Script): Promise<Plan> {
  const repetitions = entries.number("repetitions") ?? 1;
  const styles = entries.list("styles");
  const shuffle = entries.ticked("shuffle");
  const seed = shuffle ? Math.floor(Math.random() * 2 ** 31) : null;
  // The next speaker gets the same design.
  await api.scripts.change(script.id, { repetitions, styles, shuffle });
  return {
    prompts: script.prompts,
    schedule: await api.scripts.schedule(script.id, { repetitions, style: styles, seed }),
    compareVowels: entries.text("compare") === "both",
    start: {
      study: study.id,
      speaker: entries.text("speaker"),
      title: script.title,
      keep_audio: entries.ticked("keep"),
    },
  };
}
