import type { Stream } from "../server/types";
import { figure, INCOMPLETE, percent, rateName } from "../ui/format";
import { Figures, Notice } from "../ui/parts";

export function ReadingFigures({ stream }: { stream: Stream }) {
  const { totals, reason, task, incomplete } = stream;
  const lacking = [
    stream.grade === null && "a grade",
    !stream.season && "a date within the class's school year",
  ].filter(Boolean);
  const unranked =
    task === "passage" && !incomplete && totals?.wcpm != null && totals.percentile == null;
  return (
    <>
      {incomplete && (
        <Notice kind="warning">
          This reading is incomplete. {INCOMPLETE[incomplete][1]} Do not compare its figures with
          others.
        </Notice>
      )}
      <Figures
        values={{
          [rateName(task)]: figure(totals?.wcpm),
          Accuracy: percent(totals?.accuracy),
          ...(task === "passage" && {
            "Grade percentile": figure(totals?.percentile),
            "Fluency, of 10": figure(totals?.fluency, 1),
          }),
        }}
      />
      {reason && <p class="reason">{reason}</p>}
      {unranked && lacking.length > 0 && (
        <small>A percentile needs {lacking.join(" and ")}. See the class's settings.</small>
      )}
    </>
  );
}
