import { useSignal } from "@preact/signals";
import { useRef } from "preact/hooks";
import type { Corrected } from "../server/api";
import { isAdmin } from "../server/identity";
import type { Totals } from "../server/types";
import { complain } from "../ui/overlays";

/** A stream's tokens or words under review: which is selected, and the way to correct it. */
export function useCorrections<T extends { index: number }>(
  route: Corrected<T>,
  stream: string,
  loaded: T[],
  onTotals: (totals: Totals | null) => void,
  first = 0,
) {
  const items = useSignal(loaded);
  const place = useSignal(first);
  /** Counts the times that a person asked to hear the selection. */
  const plays = useSignal(0);
  const sending = useRef(Promise.resolve());

  function select(to: number) {
    place.value = Math.max(0, Math.min(items.value.length - 1, to));
    plays.value++;
  }

  /** One request at a time, so that quick keys are stored in the order they were pressed. */
  function correct(fields: Partial<T> | null) {
    const index = items.value[place.value]?.index;
    if (index === undefined || !isAdmin.value) return;
    sending.current = sending.current
      .then(() => route.correct(stream, index, fields))
      .then(({ item, totals }) => {
        items.value = items.value.map((each) => (each.index === index ? item : each));
        onTotals(totals);
      }, complain);
  }

  const step = (by: number) => () => select(place.value + by);
  function accept() {
    correct({});
    if (place.value < items.value.length - 1) select(place.value + 1);
  }
  const keys = {
    ArrowRight: step(1),
    ArrowLeft: step(-1),
    " ": step(0),
    Enter: accept,
    u: () => correct(null),
  };
  return {
    items: items.value,
    place: place.value,
    plays: plays.value,
    select,
    correct,
    keys,
  };
}
