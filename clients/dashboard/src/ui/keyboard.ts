import { useEffect, useRef } from "preact/hooks";

/** Each kind of control, and the keys that it needs for itself. The first match counts. */
const OWN_KEYS: [selector: string, keys: RegExp][] = [
  ["[data-item]", /^$/],
  ["a, button", /^( |Enter)$/],
  ["[type=checkbox]", /^ $/],
  ["[type=number]", /^([\d.,]|Arrow.*|Enter)$/],
  ["select", /^( |Enter|Arrow(Up|Down))$/],
  ["input, textarea", /./],
];

/** Binds keys, by `KeyboardEvent.key`, for the whole page, except where they mean something else. */
export function useKeys(keys: Record<string, (() => void) | undefined>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useEffect(() => {
    function handle(event: KeyboardEvent) {
      const { key } = event;
      const target = event.target as Element;
      if (target.closest("dialog") || event.ctrlKey || event.metaKey || event.altKey) return;
      if (/^(Enter|Escape)$/.test(key)) release(target, "input");
      const action = latest.current[key.length === 1 ? key.toLowerCase() : key];
      const own = OWN_KEYS.find(([selector]) => target.matches(selector))?.[1];
      if (!action || own?.test(key)) return;
      event.preventDefault();
      release(target, "a, button, input, select");
      action();
    }
    const listeners = new AbortController();
    const { signal } = listeners;
    addEventListener("keydown", handle, { signal });
    addEventListener("change", ({ target }) => release(target, "select"), { signal });
    // A click that a key made has no `detail`, and whoever tabbed there keeps their place.
    addEventListener(
      "click",
      ({ detail }) => detail && release(document.activeElement, "button, [type=checkbox]"),
      { signal },
    );
    return () => listeners.abort();
  }, []);
}

/** A control that kept the focus would take the next Enter or Space for itself. */
function release(control: EventTarget | null, selector: string): void {
  if (!(control instanceof HTMLElement) || control.closest("dialog, [data-item]")) return;
  if (control.matches(selector)) control.blur();
}
