import { TokenChip } from "../plots/TokenChip";
import { VERDICTS } from "../ui/format";
import { Card } from "../ui/parts";
import { outcomeOf, type Slot } from "./queue";
import type { Run } from "./run";

const TAKES_SHOWN = 12;

export function Takes({ run }: { run: Run }) {
  const latest = run.heard.value.slice(-TAKES_SHOWN).reverse();
  return (
    <Card title="Latest takes">
      {!latest.length && <p class="muted">Each token appears here as soon as it is spoken.</p>}
      <ol class="takes">
        {latest.map(({ token, take }) => (
          <li key={token.index} class={take?.verdict ?? "unprompted"}>
            <b lang={run.language}>{take?.slot.prompt.text ?? "·"}</b>
            <TokenChip token={token} />
            <small>{take ? VERDICTS[take.verdict] : "No prompt"}</small>
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function Items({ run }: { run: Run }) {
  const [current] = run.queue.value;
  const items: Slot[][] = [];
  for (const slot of run.slots) items[slot.item] = [...(items[slot.item] ?? []), slot];
  return (
    <Card
      title="Progress"
      actions={<span class="muted">{`${run.done} of ${run.slots.length}`}</span>}
    >
      <ul class="items">
        {items.map((slots, item) => {
          const kept = slots.filter((slot) => outcomeOf(slot) === "kept").length;
          const notes = [
            slots.some((slot) => slot.verdicts.length && !outcomeOf(slot)) && "queued again",
            slots.some((slot) => outcomeOf(slot) === "doubtful") && "listen later",
            slots.some((slot) => outcomeOf(slot) === "skipped") && "skipped",
          ];
          return (
            <li key={slots[0]?.item} aria-current={item === current?.item}>
              <b lang={run.language}>{slots[0]?.prompt.text}</b>
              <span>{`${kept}/${slots.length}`}</span>
              <progress value={kept} max={slots.length} aria-hidden="true" />
              <small>{notes.find(Boolean)}</small>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
