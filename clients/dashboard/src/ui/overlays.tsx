/** The one dialog and the one passing message that can lie over a page. */

import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Form } from "./forms";
import { Button, Notice } from "./parts";

interface Shown {
  title: string;
  content: ComponentChildren;
  look?: "wide";
}

const dialog = signal<Shown | null>(null);
const toast = signal<{ kind: "info" | "problem"; text: string } | null>(null);

export function openDialog(title: string, content: ComponentChildren, look?: "wide"): void {
  dialog.value = { title, content, look };
}

export function closeDialog(): void {
  dialog.value = null;
}

/** Asks before something that cannot be undone. */
export function confirm(action: string, warning: string, act: () => Promise<unknown>): void {
  openDialog(
    `${action}?`,
    <Form danger submit={action} onSubmit={() => act().then(closeDialog)}>
      <p>{warning}</p>
    </Form>,
  );
}

export function tell(text: string): void {
  const told = { kind: "info", text } as const;
  toast.value = told;
  setTimeout(() => {
    if (toast.value === told) toast.value = null;
  }, 5000);
}

/** Shows a failure until it is dismissed. */
export function complain(error: Error): void {
  toast.value = { kind: "problem", text: error.message };
}

function Dialog({ title, content, look }: Shown) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = element.current;
    shown?.showModal();
    shown?.querySelector<HTMLElement>("input, textarea, select")?.focus();
    // Closing it, and not just removing it, gives the focus back to the page.
    return () => shown?.close();
  }, []);
  return (
    <dialog ref={element} class={look} aria-labelledby="dialog-title" onCancel={closeDialog}>
      <header>
        <h2 id="dialog-title">{title}</h2>
        <Button icon={X} look="quiet" label="Close" onClick={closeDialog} />
      </header>
      {content}
    </dialog>
  );
}

export function Overlays() {
  return (
    <>
      {dialog.value && <Dialog key={dialog.value.title} {...dialog.value} />}
      {toast.value && (
        <div class="toast">
          <Notice kind={toast.value.kind}>{toast.value.text}</Notice>
          <Button icon={X} look="quiet" label="Dismiss" onClick={() => (toast.value = null)} />
        </div>
      )}
    </>
  );
}
