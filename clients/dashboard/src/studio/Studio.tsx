import { useSignal } from "@preact/signals";
import { AppWindow, ArrowLeft } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { Link, Redirect } from "wouter-preact";
import { MicrophoneCheck, useMicrophone } from "../audio/MicrophoneCheck";
import type { Microphone } from "../audio/microphone";
import { api } from "../server/api";
import { Problem } from "../server/http";
import type { Study } from "../server/types";
import { count } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { complain } from "../ui/overlays";
import { Button, Card, Heading, type Parent } from "../ui/parts";
import { Experimenter } from "./Experimenter";
import { queueOf, slotsOf } from "./queue";
import { Run } from "./run";
import { openSpeakerWindow } from "./SpeakerScreen";

export function Lobby({ study, title, children }: Parent & { study: Study; title: string }) {
  return (
    <main class="page narrow">
      <Heading title={title} above={study.name}>
        <Link class="button quiet" href={`/study/${study.id}/studio`}>
          <ArrowLeft /> Back
        </Link>
      </Heading>
      {children}
    </main>
  );
}

/** A run at its own address: the microphone check, and then the prompts that are left. */
export function Studio({ study, runId }: { study: Study; runId: string }) {
  const access = useMicrophone();
  const run = useSignal<Run | null>(null);
  const loaded = useLoad(() => api.runs.progress(runId), []);
  useEffect(() => void (loaded.value && access.open()), [loaded.value]);
  if (run.value) return <Experimenter run={run.value} study={study.id} />;
  // A finished run is gone, and what was recorded is among the sessions.
  if (loaded.problem instanceof Problem && loaded.problem.code === "not_found") {
    return <Redirect to={`/study/${study.id}/sessions`} replace />;
  }

  async function start(microphone: Microphone) {
    // Asked for again, since a lost page's last take can arrive after this one has loaded.
    const plan = await api.runs.progress(runId);
    run.value ??= new Run(microphone, plan, study.prompt_language);
  }

  return (
    <Lobby study={study} title={loaded.value?.speaker ?? "Session"}>
      <Loaded from={loaded}>
        {(plan) => {
          const [left, all] = [queueOf(slotsOf(plan)).length, count(plan.turns.length, "prompt")];
          const begun = left < plan.turns.length;
          return (
            <Card title="Check the microphone" actions={begun ? `${left} of ${all} left` : all}>
              <MicrophoneCheck
                access={access}
                start={begun ? "Go on with the session" : "Start the session"}
                onStart={(microphone) => start(microphone).catch(complain)}
              />
              <div class="check">
                <Button icon={AppWindow} look="quiet" onClick={openSpeakerWindow}>
                  Open the speaker's screen in its own window
                </Button>
              </div>
            </Card>
          );
        }}
      </Loaded>
    </Lobby>
  );
}
