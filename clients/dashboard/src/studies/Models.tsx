import { useSignal } from "@preact/signals";
import { GraduationCap } from "lucide-preact";
import { api } from "../server/api";
import { isAdmin, refreshStudies } from "../server/identity";
import type { Model, Study, Target } from "../server/types";
import { count, moment, NONE, percent } from "../ui/format";
import { Loaded, useEvery, useLoad } from "../ui/load";
import { complain, confirm } from "../ui/overlays";
import { Button, Card, Notice, Table, Tools } from "../ui/parts";

const TARGETS: Record<Target, string> = { tone: "Tone", vowel: "Vowel", gender: "Gender" };

export function Models({ study }: { study: Study }) {
  const models = useLoad(() => refreshStudies().then(() => api.models.list(study.id)), [study.id]);
  /** The list as it was when Retrain was pressed: the button rests until that is replaced. */
  const pressedAt = useSignal<Model[] | null | undefined>(null);
  const training = models.value?.some(({ state }) => state === "training") ?? false;
  useEvery(training ? 2 : null, models.reload);
  function retrain() {
    if (pressedAt.value === models.value) return;
    pressedAt.value = models.value;
    api.models.add(study.id, {}).catch(complain).then(models.reload);
  }
  const use = (model: string | null) =>
    api.studies.change(study.id, { model }).then(refreshStudies).catch(complain);
  const remove = ({ id }: Model) =>
    confirm("Delete the model", "Sessions that it labelled keep their labels.", () =>
      api.models.remove(id).then(models.reload),
    );

  return (
    <div class="stack narrow">
      <Card
        title={
          study.model ? "This study uses a retrained model" : "This study uses the shipped model"
        }
      >
        <p>
          Retraining learns from the tokens that you checked or corrected, and from takes that
          matched their prompts. You see its scores first: nothing changes until you switch, and
          earlier sessions keep their labels.
        </p>
        {isAdmin.value && (
          <div class="actions">
            <Button
              icon={GraduationCap}
              look="primary"
              disabled={training || pressedAt.value === models.value}
              onClick={retrain}
            >
              Retrain from the corrections
            </Button>
            {study.model && <Button onClick={() => use(null)}>Go back to the shipped model</Button>}
          </div>
        )}
      </Card>
      <Loaded from={models}>
        {(list) =>
          list.map((model) => (
            <Card
              key={model.id}
              title={`Model of ${moment(model.created_at)}`}
              actions={model.id === study.model && <span class="badge correct">In use</span>}
            >
              {model.state === "training" && (
                <Notice kind="info">Training. You can leave this page meanwhile.</Notice>
              )}
              {model.state === "failed" && <Notice kind="problem">{model.message}</Notice>}
              {model.scores && <Scores model={model} scores={model.scores} />}
              {isAdmin.value && model.state !== "training" && (
                <div class="actions">
                  {model.state === "ready" && model.id !== study.model && (
                    <Button onClick={() => use(model.id)}>Switch to this model</Button>
                  )}
                  <Tools name="this model" onDelete={() => remove(model)} />
                </div>
              )}
            </Card>
          ))
        }
      </Loaded>
    </div>
  );
}

function Scores({ model, scores }: { model: Model; scores: NonNullable<Model["scores"]> }) {
  return (
    <>
      <Table
        name={`Scores of ${moment(model.created_at)}`}
        columns={["Label", "Before", "Retrained", "Change"]}
      >
        {(Object.keys(TARGETS) as Target[]).map((target) => {
          const [before, after] = [scores.before?.[target], scores.after?.[target]];
          const points =
            before == null || after == null
              ? null
              : Math.round(100 * after) - Math.round(100 * before);
          return (
            <tr key={target}>
              <th scope="row">{TARGETS[target]}</th>
              <td>{percent(before)}</td>
              <td>{percent(after)}</td>
              <td>
                {points ? (
                  <span class={`badge ${points > 0 ? "correct" : "incorrect"}`}>
                    {count(Math.abs(points), "point")} {points > 0 ? "better" : "worse"}
                  </span>
                ) : (
                  NONE
                )}
              </td>
            </tr>
          );
        })}
      </Table>
      <small>
        Trained on {count(model.tokens, "token")} from {count(model.speakers, "speaker")}. Scores
        are macro F1 on {model.message}.
      </small>
    </>
  );
}
