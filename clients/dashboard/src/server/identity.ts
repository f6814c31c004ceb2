import { computed, signal } from "@preact/signals";
import { api } from "./api";
import { Problem, persist, refusals } from "./http";
import type { Identity, Study } from "./types";

/** Undefined until the server has answered, and null when a key is needed. */
export const identity = signal<Identity | null | undefined>(undefined);
export const studies = signal<Study[]>([]);

export const isAdmin = computed(() => identity.value?.role === "admin");
export const isOwner = computed(() => isAdmin.value && identity.value?.study === null);

/** The school's time zone. Without one, dates are in this device's. */
export function zoneOf({ study }: { study: string }): string | undefined {
  return studies.value.find(({ id }) => id === study)?.time_zone ?? undefined;
}

export async function refreshStudies(): Promise<void> {
  const found = await api.studies.list();
  if (JSON.stringify(found) !== JSON.stringify(studies.peek())) studies.value = found;
}

export async function refreshIdentity(): Promise<void> {
  try {
    const found = await persist(api.identity.get);
    if (found.role === "admin" || found.role === "view") await persist(refreshStudies);
    identity.value = found;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    identity.value = null;
  }
}

const otherTabs = new BroadcastChannel("tonelark-identity");
otherTabs.onmessage = refreshIdentity;

/** For a request that changes the sign-in, which all of a browser's tabs share. */
export async function become(request: Promise<unknown>): Promise<void> {
  await request;
  otherTabs.postMessage(null);
  await refreshIdentity();
}

export function signOut(): Promise<void> {
  return become(api.identity.signOut());
}

// Once at the start, and again whenever a key stops working.
refusals.subscribe(refreshIdentity);
