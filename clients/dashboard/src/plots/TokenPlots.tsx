import type { Token } from "../server/types";
import { byName, count } from "../ui/format";
import { Card } from "../ui/parts";
import { Chart } from "./Chart";

type Spoken = Token & { speaker: string | null };

export function TokenPlots({ tokens }: { tokens: Spoken[] }) {
  const nameOf = (token: Spoken) => token.speaker ?? "Unnamed speaker";
  const speakers = [...new Set(tokens.map(nameOf))].sort(byName);
  return (
    <div class={speakers.length > 1 ? "stack" : "halves"}>
      <Card title="Tone contours">
        <div class="facets">
          {speakers.map((speaker) => {
            const own = tokens.filter((token) => nameOf(token) === speaker);
            return (
              <figure key={speaker}>
                <figcaption>
                  <b>{speaker}</b> · {count(own.length, "token")}
                </figcaption>
                <Chart
                  label={`Mean pitch contour of each tone for ${speaker}`}
                  data={tokens}
                  draw={({ contours }, width) => contours(own, width)}
                />
              </figure>
            );
          })}
        </div>
      </Card>
      <Card title="Vowel space">
        <Chart
          label="First and second formant of each token, by vowel"
          data={tokens}
          draw={({ vowelSpace }, width) => vowelSpace(tokens, width)}
        />
      </Card>
    </div>
  );
}
