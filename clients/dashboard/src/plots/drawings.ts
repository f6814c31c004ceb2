import {
  dot,
  frame,
  gridY,
  groupX,
  groupZ,
  lineY,
  plot,
  rect,
  ruleY,
  text,
} from "@observablehq/plot";
import type { Norms, Season, Stream, Token } from "../server/types";
import { byName, rateName } from "../ui/format";

const COLOURS = [1, 2, 3, 4, 5, 6].map((place) => `var(--series-${place})`);
/** Single tokens are drawn faintly behind their means, up to this many. */
const MOST_FAINT = 300;

/** F2 and F1 in Hz that a vowel chart always takes in. */
const USUAL_CORNERS = [
  [2400, 300],
  [900, 750],
];

function sample<T>(items: T[]): T[] {
  const step = Math.ceil(items.length / MOST_FAINT);
  return items.filter((_, at) => at % step === 0);
}

function colours(labels: string[]) {
  const domain = [...new Set(labels)].sort(byName);
  return { type: "categorical", domain, range: COLOURS } as const;
}

/** One speaker's mean F0 contour for each tone. */
export function contours(tokens: Token[], width: number) {
  const pointsOf = (token: Token, id: number) =>
    token.contour.map((hz, at) => ({
      id,
      tone: String(token.tone),
      time: (100 * at) / (token.contour.length - 1),
      hz,
    }));
  const points = tokens.flatMap(pointsOf).filter((point) => point.hz !== null);
  const line = { x: "time", y: "hz", z: "tone", stroke: "tone" };
  const middle = points.reduce((sum, { hz }) => sum + (hz ?? 0), 0) / points.length;
  // A numbered tone keeps its colour, whichever others were said.
  const numbered = COLOURS.map((_, at) => at + 1).filter((n) =>
    tokens.some(({ tone }) => +tone >= n),
  );
  const color = colours([...numbered.map(String), ...points.map((point) => point.tone)]);
  // Neighbouring tones often end at one pitch, so their labels stand in two columns.
  const ends = points
    .filter((point) => point.time === 100)
    .map((point) => ({
      ...point,
      time: 100 + ((color.domain.indexOf(point.tone) % 2) * 1400) / width,
    }));
  return plot({
    width,
    height: 250,
    marginLeft: 36,
    marginRight: 30,
    marginTop: 26,
    marginBottom: 38,
    x: { label: "Voiced part (%)", domain: [0, 100], ticks: 4 },
    y: { label: "F0 (Hz)", nice: true, ticks: 5 },
    color,
    marks: [
      gridY({ ticks: 5 }),
      // At least half an octave, so that a level tone looks level.
      ruleY([middle * 0.84, middle * 1.19], { stroke: "none" }),
      lineY(sample(tokens).flatMap(pointsOf), {
        ...line,
        z: "id",
        strokeOpacity: 0.16,
        strokeWidth: 1,
      }),
      lineY(points, groupX({ y: "mean" }, { ...line, strokeWidth: 3, curve: "monotone-x" })),
      text(
        ends,
        groupZ(
          { x: "first", y: "mean", text: "first" },
          {
            x: "time",
            y: "hz",
            text: "tone",
            fill: "tone",
            dx: 8,
            textAnchor: "start",
            fontWeight: 700,
            fontSize: 14,
          },
        ),
      ),
    ],
  });
}

/** F1 against F2, both reversed, as on a vowel chart. */
export function vowelSpace(tokens: Token[], width: number) {
  const measured = tokens.filter((token) => token.f1 && token.f2);
  const place = { x: "f2", y: "f1", fill: "vowel" };
  const label = { text: "vowel", fontSize: 20, fontWeight: 700, stroke: "white", strokeWidth: 5 };
  return plot({
    width,
    height: Math.min(420, Math.max(280, width * 0.55)),
    inset: 18,
    marginTop: 26,
    marginBottom: 38,
    grid: true,
    x: { label: "F2 (Hz)", reverse: true, ticks: 5, tickFormat: "d" },
    y: { label: "F1 (Hz)", reverse: true, ticks: 5, tickFormat: "d" },
    color: colours(measured.map((token) => token.vowel)),
    marks: [
      frame({ strokeOpacity: 0.15 }),
      dot(USUAL_CORNERS, { stroke: "none" }),
      dot(sample(measured), { ...place, r: 4, fillOpacity: 0.4 }),
      text(measured, groupZ({ x: "median", y: "median", text: "first" }, { ...place, ...label })),
    ],
  });
}

/** A child's rate over time, with the norms of each reading's season behind it. */
export function history(
  readings: Stream[],
  normsOf: (reading: Stream) => Norms[Season] | undefined,
  dayOf: (reading: Stream) => string,
  width: number,
) {
  const rows = readings.map((reading, at) => ({
    at,
    wcpm: reading.totals?.wcpm ?? 0,
    comparable: reading.totals?.percentile != null,
    norms: normsOf(reading),
  }));
  const normed = rows.filter((row) => row.norms);
  const band = (low: string, high: string, fillOpacity: number) =>
    rect(normed, {
      x1: (row) => row.at - 0.5,
      x2: (row) => row.at + 0.5,
      y1: (row) => row.norms[low],
      y2: (row) => row.norms[high],
      fill: "var(--accent)",
      fillOpacity,
    });
  const steps = normed.flatMap((row) =>
    [-0.5, 0.5].map((side) => [row.at + side, row.norms?.["50"]]),
  );
  const last = normed.at(-1);
  const rate = { x: "at", y: "wcpm" };
  const every = Math.ceil((rows.length * 100) / width);
  const labelEvery = Math.ceil((rows.length * 34) / width);
  const labelled = rows.filter(({ at }) => (rows.length - 1 - at) % labelEvery === 0);
  return plot({
    width,
    height: 300,
    marginTop: 28,
    marginRight: last ? 44 : 10,
    x: {
      label: null,
      domain: [-0.5, rows.length - 0.5],
      ticks: rows.map((row) => row.at).filter((at) => at % every === 0),
      tickFormat: (at) => dayOf(readings[at] as Stream),
    },
    y: {
      label: rateName(readings[0]?.task ?? "passage"),
      zero: true,
      nice: true,
      grid: true,
      ticks: 5,
    },
    marks: [
      band("10", "90", 0.08),
      band("25", "75", 0.12),
      lineY(steps, { x: "0", y: "1", stroke: "var(--accent)", strokeDasharray: "5 4" }),
      text(Object.entries(last?.norms ?? {}), {
        frameAnchor: "right",
        y: "1",
        text: ([percentile]) => `${percentile}th`,
        dx: 6,
        textAnchor: "start",
      }),
      lineY(rows, { ...rate, stroke: "var(--ink)", strokeWidth: 2 }),
      dot(rows, {
        ...rate,
        r: labelEvery > 1 ? 3.5 : 5.5,
        stroke: "var(--ink)",
        fill: (row) => (row.comparable ? "var(--ink)" : "white"),
      }),
      text(labelled, {
        ...rate,
        text: (row) => row.wcpm.toFixed(0),
        dy: -15,
        fill: "var(--ink)",
        stroke: "white",
        strokeWidth: 3,
        fontWeight: 700,
      }),
    ],
  });
}
