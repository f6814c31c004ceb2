import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { persist } from "../server/http";
import { Notice } from "./parts";

export interface Load<T> {
  value?: T;
  problem?: Error;
  reload: () => void;
}

/** How old a list may get, since other people and devices change it too. */
export const FRESH_SECONDS = 4;

/**
 * Loads again when an input changes and, if told to, every so many seconds and on a return to
 * the window. It waits out a lost server, and shows the old value meanwhile.
 */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[], every?: number): Load<T> {
  const [result, setResult] = useState<Omit<Load<T>, "reload">>({});
  const [round, setRound] = useState(0);
  const reload = () => setRound((last) => last + 1);
  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    persist(() => (wanted ? load() : Promise.reject()))
      .then(
        (value) => wanted && setResult({ value }),
        (problem) => wanted && setResult({ problem }),
      )
      .then(() => {
        // A hidden page gets no frames, so it waits until it is looked at.
        if (wanted && every) timer = setTimeout(() => requestAnimationFrame(reload), every * 1000);
      });
    if (every) addEventListener("focus", reload);
    return () => {
      removeEventListener("focus", reload);
      wanted = false;
      clearTimeout(timer);
    };
  }, [round, ...inputs]);
  return { ...result, reload };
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
