import { useEffect, useRef } from "preact/hooks";

/** Binds keys, by `KeyboardEvent.key`, for the whole page, except where they mean something else. */
export function useKeys(keys: Record<string, (() => void) | undefined>): void {
  const latest = useRef(keys);
  latest.current = keys;
  useEffect(() => {
    function handle(event: KeyboardEvent) {
      const target = event.target as Element;
      const typing = target.closest("input, textarea, select, dialog");
      const pressing =
        /^( |Enter)$/.test(event.key) && target.closest("a, button:not([data-item])");
      const action = latest.current[event.key.length === 1 ? event.key.toLowerCase() : event.key];
      if (!action || typing || pressing || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }
    addEventListener("keydown", handle);
    return () => removeEventListener("keydown", handle);
  }, []);
}
