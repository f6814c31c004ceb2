import { computed, signal } from "@preact/signals";
import { api } from "./api";
import { Problem, persist, refusals } from "./http";
import type { Session, Study } from "./records";

/** Undefined until the server has answered, and null when a key is needed. */
export const session = signal<Session | null | undefined>(undefined);
export const studies = signal<Study[]>([]);

export const isAdmin = computed(() => session.value?.role === "admin");
export const isOwner = computed(() => isAdmin.value && session.value?.study === null);

export async function refreshStudies(): Promise<void> {
  studies.value = await api.studies.list();
}

export async function refreshSession(): Promise<void> {
  try {
    const found = await persist(api.session.get);
    if (found.role === "admin" || found.role === "view") await persist(refreshStudies);
    session.value = found;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    session.value = null;
  }
}

export async function signOut(): Promise<void> {
  await api.session.signOut();
  await refreshSession();
}

// Once at the start, and again whenever a key stops working.
refusals.subscribe(refreshSession);
