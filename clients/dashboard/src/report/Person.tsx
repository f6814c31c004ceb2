import { Printer } from "lucide-preact";
import { Link } from "wouter-preact";
import { Chart } from "../plots/Chart";
import { api } from "../server/api";
import { studies, zoneOf } from "../server/identity";
import type { Advice, History, Stream, Study } from "../server/types";
import { Sessions } from "../studies/Sessions";
import {
  count,
  day,
  figure,
  INCOMPLETE,
  NONE,
  percent,
  rateName,
  rateOf,
  SCREENING_NOTE,
  TASKS,
} from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Button, Card, Heading, Notice, ResultBadge, Table } from "../ui/parts";
import { ReadingFigures } from "./ReadingFigures";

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
                  Reading report · {home} · {day(new Date(), zoneOf(speaker))}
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

/** As many as fit on the printed page: more than a year of weekly checks. */
const PRINTED = 56;

function Report({ history, study }: { history: History; study?: Study }) {
  const { speaker, readings, norms, advice } = history;
  const latest = history.headline ?? (readings.at(-1) as Stream);
  const grade = speaker.grade ?? study?.grade;
  const dayOf = ({ started_at }: Stream) => day(started_at, zoneOf(speaker));
  const timed = readings.filter(
    ({ totals, task, incomplete }) => task === latest.task && !incomplete && totals?.wcpm != null,
  );
  const isPassage = latest.task === "passage";
  const normsOf = (reading: Stream) =>
    isPassage && reading.grade === grade
      ? norms?.[reading.season === "fall" ? "autumn" : (reading.season ?? "")]
      : undefined;
  const normed = timed.some(normsOf);
  const kind = isPassage ? "reading" : TASKS[latest.task].toLowerCase();
  const newestFirst = [...readings].reverse();
  const passedOver = newestFirst.find(({ task }) => task === latest.task)?.id !== latest.id;
  return (
    <div class="stack report">
      <Card
        title={`Latest ${passedOver ? "complete " : ""}${kind}, ${dayOf(latest)}`}
        actions={<ResultBadge stream={latest} />}
      >
        <ReadingFigures stream={latest} />
        <Notice kind="info">{SCREENING_NOTE}</Notice>
      </Card>
      {advice.readings > 0 && <TeachNext advice={advice} />}
      {timed.length > 0 && (
        <Card title={normed ? `Against the grade ${grade} norms` : "Over time"}>
          <Chart
            label={`${rateName(latest.task)} at each reading. The table below has the figures.`}
            data={history.readings}
            draw={(drawings, width) => drawings.history(timed, normsOf, dayOf, width)}
          />
          {isPassage && (
            <small>
              {normed
                ? "Bands are percentiles for the time of year (Hasbrouck and Tindal, 2017, for English). A hollow dot is a reading that cannot be compared with them, such as one from a karaoke screen."
                : "To see the norms, give the class a school year, and the child or the class a grade from 1 to 6."}
            </small>
          )}
        </Card>
      )}
      <Card title="All readings">
        <Table
          name="List of readings"
          columns={["Date", "Text", "Rate", "Accuracy", "Percentile", "Result"]}
        >
          {newestFirst.map((reading) => (
            <tr key={reading.id}>
              <th scope="row">
                <Link href={`/review/${reading.id}`}>{dayOf(reading)}</Link>
              </th>
              <td>{reading.title ?? NONE}</td>
              <td>{rateOf(reading) || NONE}</td>
              <td>{percent(reading.totals?.accuracy)}</td>
              <td>{figure(reading.totals?.percentile)}</td>
              <td>
                <ResultBadge stream={reading} />
              </td>
            </tr>
          ))}
        </Table>
        <ol class="printed">
          {readings.slice(-PRINTED).map((reading) => (
            <li key={reading.id}>
              <b>{dayOf(reading)}</b>
              {reading.incomplete
                ? INCOMPLETE[reading.incomplete][0]
                : [rateOf(reading) || NONE, percent(reading.totals?.accuracy)].join(", ")}
            </li>
          ))}
          {readings.length > PRINTED && (
            <li>{count(readings.length - PRINTED, "earlier reading")} left out</li>
          )}
        </ol>
      </Card>
    </div>
  );
}

function TeachNext({ advice: { readings, patterns, words, letters } }: { advice: Advice }) {
  return (
    <Card
      title="What to teach next"
      actions={<small>From the last {readings > 1 ? `${readings} readings` : "reading"}</small>}
    >
      <dl class="advice" dir="auto">
        <dt>Spelling patterns</dt>
        <dd>
          {patterns.map(({ name, missed, tried, examples }) => (
            <p key={name}>
              <b>{name}</b>: {missed} of {tried} words missed, such as {examples.join(", ")}
            </p>
          ))}
          {!patterns.length && "None stands out so far. That takes several readings to show."}
        </dd>
        <dt>Words to practise</dt>
        <dd>{words.join(", ") || "None."}</dd>
        {letters.length > 0 && (
          <>
            <dt>Letters to practise</dt>
            <dd>{letters.join(", ")}</dd>
          </>
        )}
      </dl>
    </Card>
  );
}
