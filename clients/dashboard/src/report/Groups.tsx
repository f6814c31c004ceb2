import { Users } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import { zoneOf } from "../server/identity";
import type { Progress, Study } from "../server/types";
import { byName, day, figure, NONE, percent, rateOf } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Card, Empty, IncompleteBadge, Notice, Table } from "../ui/parts";

const NEEDS: Record<Progress["need"], [name: string, meaning: string]> = {
  accuracy: [
    "Work on accuracy",
    "Under 90% correct. Teach the sounds and patterns, with easier texts.",
  ],
  rate: [
    "Work on fluency",
    "Accurate, but below the 25th percentile. Read the same text several times.",
  ],
  on_track: ["On track", "Accurate, and at or above the 25th percentile."],
  unranked: [
    "Accurate",
    "Their rate has no percentile: that needs a timed passage, a grade and a school year.",
  ],
  unassessed: ["Still to be heard", "No complete reading yet."],
};

/** A class by need, from each child's latest complete reading. */
export function Groups({ study }: { study: Study }) {
  const loaded = useLoad(() => api.studies.progress(study.id), [study.id]);
  return (
    <Loaded from={loaded}>
      {(children) =>
        children.length ? (
          <>
            {Object.entries(NEEDS).map(([need, [name, meaning]]) => {
              const group = children
                .filter((child) => child.need === need)
                .sort((a, b) => byName(a.speaker.name, b.speaker.name));
              return (
                group.length > 0 && (
                  <Card key={need} title={`${name} (${group.length})`}>
                    <p class="muted">{meaning}</p>
                    <Table
                      name={`Children: ${name}`}
                      columns={["Name", "Read on", "Rate", "Accuracy", "Percentile", "Teach next"]}
                    >
                      {group.map((child) => (
                        <Row key={child.speaker.id} child={child} />
                      ))}
                    </Table>
                  </Card>
                )
              );
            })}
            <Notice kind="info">
              These groups come from one short reading each. Listen to a child before you decide
              anything.
            </Notice>
          </>
        ) : (
          <Empty icon={Users} title="No children yet">
            <p>Add them on the Roster tab. Once they have read, they are grouped here by need.</p>
          </Empty>
        )
      }
    </Loaded>
  );
}

const WORDS_SHOWN = 4;

function Row({ child: { speaker, headline, advice } }: { child: Progress }) {
  const patterns = advice.patterns.map(({ name }) => name);
  const next = patterns.length
    ? patterns
    : [...advice.words, ...advice.letters].slice(0, WORDS_SHOWN).map((word) => `“${word}”`);
  return (
    <tr>
      <th scope="row">
        <Link href={`/person/${speaker.id}`}>{speaker.name}</Link>
      </th>
      <td>
        {headline ? (
          <>
            {day(headline.started_at, zoneOf(headline))} <IncompleteBadge stream={headline} />
          </>
        ) : (
          NONE
        )}
      </td>
      <td>{(headline && rateOf(headline)) || NONE}</td>
      <td>{percent(headline?.totals?.accuracy)}</td>
      <td>{figure(headline?.totals?.percentile)}</td>
      <td dir="auto">{next.join(", ") || NONE}</td>
    </tr>
  );
}
