import { signal } from "@preact/signals";

/** A failure whose message is fit to show, and says what to do. */
export class Problem extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const LOST_SERVER =
  "Tonelark cannot be reached. Check that this device is on the network and that Tonelark is " +
  "still running.";

/** False from a request that found no server until one that does. */
export const reachable = signal(true);

/** Counts the answers that asked for a key, so that the page can check its sign-in. */
export const refusals = signal(0);

type Value = string | number | boolean | null | undefined;
export type Query = Record<string, Value | Value[]>;

/** Relative to the page, so that the app also works under a proxy's path. */
export function address(path: string, query: Query = {}): string {
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) {
      if (value != null && value !== "") url.searchParams.append(name, String(value));
    }
  }
  return url.href;
}

export function openSocket(path: string, query?: Query): WebSocket {
  return new WebSocket(address(path, query).replace(/^http/, "ws"));
}

export async function respond(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => null);
  // A proxy answers 502 or 504 for a server that is gone.
  reachable.value = response !== null && ![502, 504].includes(response.status);
  if (!response || !reachable.peek()) throw new Problem("offline", LOST_SERVER);
  if (response.ok) return response;
  if (response.status === 401 && !/\/(session|join)$/.test(url)) refusals.value++;
  const said = await response.json().catch(() => ({}));
  throw new Problem(said.code ?? "http", said.message ?? `The server answered ${response.status}.`);
}

export async function get<T>(path: string, query?: Query): Promise<T> {
  return (await respond(address(path, query))).json();
}

/** A file or a form goes as it is, and anything else as JSON. */
export async function send<T>(
  method: string,
  path: string,
  body?: object,
  query?: Query,
): Promise<T> {
  const response = await respond(
    address(path, query),
    body instanceof Blob || body instanceof FormData
      ? { method, body }
      : { method, body: JSON.stringify(body), headers: { "Content-Type": "application/json" } },
  );
  return JSON.parse((await response.text()) || "null");
}

export interface Page<T> {
  items: T[];
  next: string | null;
}

export async function getAll<T>(path: string, query?: Query): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<T> = await get(path, { ...query, cursor, limit: 1000 });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

/** Milliseconds to wait before trying again. The jitter keeps a class from returning at once. */
export function backoff(failures: number): number {
  return Math.min(250 * 2 ** failures, 3000) * (0.75 + Math.random() / 2);
}

export function wait(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Repeats a request until the server has answered it, through any network drop. */
export async function persist<T>(request: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await request();
    } catch (error) {
      const passing = error instanceof Problem && /^(offline|store_unavailable)$/.test(error.code);
      if (!passing) throw error;
      await wait(backoff(failures));
    }
  }
}
