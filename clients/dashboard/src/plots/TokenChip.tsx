import type { Token } from "../server/types";
import { labelOf } from "../ui/format";

const [WIDTH, HEIGHT] = [36, 22];
/** The least range that fills the height, so that a level tone looks level. */
const LEAST_SEMITONES = 9;

/** A token's label beside the shape of its pitch. */
export function TokenChip({ token }: { token: Token }) {
  const pitches = token.contour.flatMap((hz) => (hz ? [12 * Math.log2(hz)] : []));
  const [low, high] = [Math.min(...pitches), Math.max(...pitches)];
  const scale = HEIGHT / Math.max(high - low, LEAST_SEMITONES);
  const points = pitches.map((pitch, at) => [
    (at * WIDTH) / Math.max(1, pitches.length - 1),
    HEIGHT / 2 - (pitch - (low + high) / 2) * scale,
  ]);
  return (
    <span class="chip" data-tone={token.tone}>
      <svg viewBox={`-2 -2 ${WIDTH + 4} ${HEIGHT + 4}`} aria-hidden="true">
        <polyline points={points.join(" ")} />
      </svg>
      {labelOf(token)}
    </span>
  );
}
