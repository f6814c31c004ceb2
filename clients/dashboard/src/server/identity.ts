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
  studies.value = await api.studies.list();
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

export async function signOut(): Promise<void> {
  await api.identity.signOut();
  await refreshIdentity();
}

// Once at the start, and again whenever a key stops working.
refusals.subscribe(refreshIdentity);
