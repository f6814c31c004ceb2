/** What the review of tokens and the review of words have in common. */

import { useSignal } from "@preact/signals";
import { Check, Play, Undo2 } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { reachable } from "../server/http";
import { isAdmin } from "../server/identity";
import type { Span } from "../server/types";
import { count } from "../ui/format";
import { Input } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Button, Notice, type Parent } from "../ui/parts";
import type { ClipProps } from "./Clip";

interface ItemProps extends Parent {
  class: string;
  label?: string;
  selected: boolean;
  onClick: () => void;
}

/** A token or word to pick. Only the selected one is a stop for the Tab key. */
export function Item({ selected, label, ...rest }: ItemProps) {
  const button = useRef<HTMLButtonElement>(null);
  const wasSelected = useRef(selected);
  useEffect(() => {
    // The focus follows the selection, unless a person has tabbed to one of its controls.
    const picked = selected && !wasSelected.current;
    if (picked && !document.activeElement?.closest(".inspector")) button.current?.focus();
    wasSelected.current = selected;
  }, [selected]);
  return (
    <button
      ref={button}
      type="button"
      data-item
      aria-label={label}
      aria-current={selected}
      tabIndex={selected ? 0 : -1}
      {...rest}
    />
  );
}

/** The selection's audio, and its boundaries as numbers for those who do not drag. */
export function Listener(props: ClipProps) {
  const { stream, span, onMove } = props;
  const Clip = useLoad(() => import("./Clip"), []).value?.Clip;
  const boundary = (label: string, side: keyof Span) => (
    <Input
      label={label}
      type="number"
      min={0}
      step={0.005}
      value={span[side].toFixed(3)}
      onChange={({ currentTarget: { value } }) =>
        value && onMove?.({ ...span, [side]: Number(value) })
      }
    />
  );
  if (stream.audio_seconds === null) {
    return (
      <Notice kind="info">
        The audio of this session was not kept, so there is nothing to play.
      </Notice>
    );
  }
  return (
    <>
      {Clip ? <Clip {...props} /> : <div class={stream.mode === "tokens" ? "clip tall" : "clip"} />}
      {onMove && (
        <fieldset class="row" disabled={!isAdmin.value}>
          <legend class="unseen">Boundaries</legend>
          {boundary("Start (s)", "start")}
          {boundary("End (s)", "end")}
        </fieldset>
      )}
    </>
  );
}

interface ControlsProps extends Parent {
  checked: boolean;
  unsaved: number;
  keys: Record<" " | "Enter" | "u", () => void>;
}

export function Controls({ checked, unsaved, keys, children }: ControlsProps) {
  return (
    <div class="actions">
      <Button icon={Play} onClick={keys[" "]}>
        Play <kbd>Space</kbd>
      </Button>
      {isAdmin.value && (
        <>
          <Button icon={Check} look="primary" onClick={keys.Enter}>
            Accept <kbd>Enter</kbd>
          </Button>
          {children}
          <Button icon={Undo2} look="quiet" disabled={!checked} onClick={keys.u}>
            Undo <kbd>U</kbd>
          </Button>
        </>
      )}
      {unsaved > 0 && !reachable.value && (
        <Notice kind="warning">
          {count(unsaved, "correction")} not saved yet. Keep this page open.
        </Notice>
      )}
    </div>
  );
}

/** A field that a key jumps to. Enter stores it and gives the keyboard back to the review. */
export function TypedInput(props: {
  label: string;
  name: string;
  value: string;
  list?: string;
  onType: (value: string) => void;
}) {
  const { onType, value, ...rest } = props;
  /** Only while a person types. Otherwise the field shows what is stored. */
  const draft = useSignal<string | null>(null);
  return (
    <Input
      {...rest}
      value={draft.value ?? value}
      onInput={(event) => (draft.value = event.currentTarget.value)}
      onBlur={() => (draft.value = null)}
      maxLength={200}
      spellcheck={false}
      autocapitalize="none"
      onChange={(event) => onType(event.currentTarget.value.trim())}
      onKeyDown={({ key, currentTarget }) => {
        if (key === "Escape") currentTarget.value = value;
      }}
    />
  );
}

export function focusField(name: string): void {
  const field = document.querySelector<HTMLInputElement>(`.inspector [name="${name}"]`);
  field?.focus();
  field?.select();
}
