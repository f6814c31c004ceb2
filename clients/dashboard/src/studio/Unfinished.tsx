import { Play } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import type { Run, Study } from "../server/types";
import { moment } from "../ui/format";
import { useLoad } from "../ui/load";
import { confirm } from "../ui/overlays";
import { Button, Card } from "../ui/parts";

/** The runs that were left before their last prompt. */
export function Unfinished({ study }: { study: Study }) {
  const runs = useLoad(() => api.runs.list(study.id), [study.id]);
  const close = ({ id }: Run) =>
    confirm("Close the session", "Its takes are kept, and the rest will not be asked for.", () =>
      api.runs.remove(id).then(runs.reload),
    );
  if (!runs.value?.length) return null;
  return (
    <Card title="Unfinished sessions">
      <ul class="entries">
        {runs.value.map((run) => (
          <li key={run.id}>
            <div>
              <h3>{run.speaker}</h3>
              <p class="excerpt">
                {run.title} · {moment(run.created_at)}
              </p>
            </div>
            <div class="actions">
              <Link class="button primary" href={`/run/${study.id}/${run.id}`}>
                <Play /> Go on
              </Link>
              <Button look="quiet" onClick={() => close(run)}>
                Close
              </Button>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
