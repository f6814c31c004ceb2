import { Printer } from "lucide-preact";
import { Link } from "wouter-preact";
import { Chart } from "../plots/Chart";
import { api } from "../server/api";
import { studies } from "../server/identity";
import type { History, Stream, Study } from "../server/types";
import { Sessions } from "../studies/Sessions";
import { day, figure, NONE, percent, SCREENING_NOTE } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Button, Card, CategoryBadge, Figures, Heading, Notice, Table } from "../ui/parts";

/** A child's history and printable report, or a speaker's sessions. */
export function Person({ id }: { id: string }) {
  const loaded = useLoad(() => api.speakers.history(id), [id]);
  return (
    <Loaded from={loaded}>
      {(history) => {
        const { speaker } = history;
        const study = studies.value.find((each) => each.id === speaker.study);
        const readings = history.readings.filter(({ totals }) => totals);
        const home = <Link href={`/study/${speaker.study}`}>{study?.name}</Link>;
        return readings.length ? (
          <>
            <Heading
              title={speaker.name}
              above={
                <>
                  Reading report · {home} · {day(new Date())}
                </>
              }
            >
              <Button icon={Printer} onClick={() => print()}>
                Print
              </Button>
            </Heading>
            <Report history={{ ...history, readings }} study={study} />
          </>
        ) : (
          <>
            <Heading title={speaker.name} above={home} />
            <Sessions filter={{ speaker: id }} />
          </>
        );
      }}
    </Loaded>
  );
}

function Report({ history, study }: { history: History; study?: Study }) {
  const { speaker, readings, norms } = history;
  const latest = readings.at(-1) as Stream;
  const grade = speaker.grade ?? study?.grade;
  const timed = readings.filter(({ totals }) => totals?.wcpm != null);
  const normsOf = (reading: Stream) =>
    reading.grade === grade ? norms?.[reading.season ?? "winter"] : undefined;
  return (
    <>
      <Card
        title={`Latest reading, ${day(latest.started_at)}`}
        actions={<CategoryBadge category={latest.totals?.category} />}
      >
        <ReadingFigures stream={latest} />
        <Notice kind="info">{SCREENING_NOTE}</Notice>
      </Card>
      {timed.length > 0 && (
        <Card title={norms ? `Against the grade ${grade} norms` : "Over time"}>
          <Chart
            label="Words correct per minute at each reading. The table below has the figures."
            data={history.readings}
            draw={(drawings, width) => drawings.history(timed, normsOf, width)}
          />
          <small>
            {norms
              ? "Bands are percentiles for the time of year (Hasbrouck and Tindal, 2017, for English). A hollow dot is a reading that cannot be compared with them, such as one from a karaoke screen."
              : "Give the child or the class a grade from 1 to 6 to see the norms."}
          </small>
        </Card>
      )}
      <Card title="All readings">
        <Table
          name="List of readings"
          columns={["Date", "Passage", "WCPM", "Accuracy", "Percentile", "Category"]}
        >
          {readings.toReversed().map(({ id, started_at, title, totals }) => (
            <tr key={id}>
              <th scope="row">
                <Link href={`/review/${id}`}>{day(started_at)}</Link>
              </th>
              <td>{title ?? NONE}</td>
              <td>{figure(totals?.wcpm)}</td>
              <td>{percent(totals?.accuracy)}</td>
              <td>{figure(totals?.percentile)}</td>
              <td>
                <CategoryBadge category={totals?.category} />
              </td>
            </tr>
          ))}
        </Table>
      </Card>
    </>
  );
}

export function ReadingFigures({ stream: { totals, reason } }: { stream: Stream }) {
  return (
    <>
      <Figures
        values={{
          "Words correct per minute": figure(totals?.wcpm),
          Accuracy: percent(totals?.accuracy),
          "Grade percentile": figure(totals?.percentile),
          "Fluency, of 10": figure(totals?.fluency, 1),
        }}
      />
      {reason && <p class="reason">{reason}</p>}
    </>
  );
}
