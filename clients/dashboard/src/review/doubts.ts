import type { StoredToken } from "../server/types";

/** The tokens that a person should listen to. In a prompted session, one with no prompt is a stray. */
export function doubtful(tokens: StoredToken[]): StoredToken[] {
  const prompted = new Set(tokens.filter(({ take }) => take).map(({ stream }) => stream));
  return tokens.filter(
    ({ model, clipped, take, stream }) =>
      model.review || clipped || (take ? take.verdict !== "kept" : prompted.has(stream)),
  );
}
