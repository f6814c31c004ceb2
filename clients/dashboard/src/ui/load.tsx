import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { persist } from "../server/http";
import { Notice } from "./parts";

export interface Load<T> {
  value?: T;
  problem?: Error;
  reload: () => void;
}

/** Loads again when an input changes. It waits out a lost server, and shows the old value meanwhile. */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[]): Load<T> {
  const [result, setResult] = useState<Omit<Load<T>, "reload">>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    persist(() => (wanted ? load() : Promise.reject())).then(
      (value) => wanted && setResult({ value }),
      (problem) => wanted && setResult({ problem }),
    );
    return () => {
      wanted = false;
    };
  }, [round, ...inputs]);
  return { ...result, reload: () => setRound((last) => last + 1) };
}

export function Loaded<T>(props: { from: Load<T>; children: (value: T) => ComponentChildren }) {
  const { value, problem } = props.from;
  if (problem) return <Notice kind="problem">{problem.message}</Notice>;
  if (value === undefined) return <p class="loading">Loading…</p>;
  return <>{props.children(value)}</>;
}

/** Calls `action` every so many seconds, or never for `null`. */
export function useEvery(seconds: number | null, action: () => void): void {
  useEffect(() => {
    if (seconds === null) return;
    const timer = setInterval(action, seconds * 1000);
    return () => clearInterval(timer);
  }, [seconds]);
}
