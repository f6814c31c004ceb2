import { useComputed, useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import type { Corrected } from "../server/api";
import { Backlog } from "../server/backlog";
import { Problem, persist } from "../server/http";
import { isAdmin } from "../server/identity";
import type { Totals } from "../server/types";
import { complain, confirm } from "../ui/overlays";

/** A stream's tokens or words under review: which is selected, and the way to correct it. */
export function useCorrections<T extends { index: number }>(
  route: Corrected<T>,
  stream: string,
  loaded: T[],
  onTotals: (totals: Totals | null) => void,
  first = 0,
) {
  const stored = useSignal(loaded);
  /** Shown at once, so that the next key acts on what the person sees, even offline. */
  const unsent = useSignal<Partial<T>[]>([]);
  const items = useComputed<T[]>(() =>
    stored.value.map((item) => {
      const changes = unsent.value.filter(({ index }) => index === item.index);
      return changes.length ? Object.assign({}, item, ...changes) : item;
    }),
  );
  const place = useSignal(first);
  /** Counts the times that a person asked to hear the selection. */
  const plays = useSignal(0);
  const backlog = useMemo(() => new Backlog(complain), []);

  function select(to: number) {
    place.value = Math.max(0, Math.min(items.value.length - 1, to));
    plays.value++;
  }

  function correct(fields: Partial<T> | null) {
    const index = items.value[place.value]?.index;
    if (index !== undefined && isAdmin.value) send(index, fields);
  }

  function send(index: number, fields: Partial<T> | null, newVowel = false) {
    unsent.value = [...unsent.value, { ...fields, index } as Partial<T>];
    backlog.add(async () => {
      try {
        const { item, totals } = await persist(() =>
          route.correct(stream, index, fields, newVowel),
        );
        stored.value = stored.value.map((each) => (each.index === index ? item : each));
        onTotals(totals);
      } catch (error) {
        if (!(error instanceof Problem && error.code === "new_vowel")) throw error;
        confirm("Add a new vowel", error.message, async () => send(index, fields, true));
      } finally {
        unsent.value = unsent.value.slice(1);
      }
    });
  }

  /** For a change that bears on all the items. It waits its turn behind the corrections. */
  function changeAll(change: () => Promise<Totals | null>) {
    backlog.add(async () => {
      const totals = await persist(change);
      const all = await persist(() => route.list(stream));
      const selected = stored.value[place.value]?.index ?? 0;
      place.value = Math.max(0, all.filter(({ index }) => index <= selected).length - 1);
      stored.value = all;
      onTotals(totals);
    });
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
    unsaved: backlog.size.value,
    select,
    correct,
    changeAll,
    keys,
  };
}
