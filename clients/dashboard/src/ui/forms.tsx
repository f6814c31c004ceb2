import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { Notice, type Parent } from "./parts";

/** A submitted form's fields. */
export class Entries {
  constructor(private readonly data: FormData) {}

  text(name: string): string {
    return String(this.data.get(name) ?? "").trim();
  }

  number(name: string): number | null {
    return this.text(name) ? Number(this.text(name)) : null;
  }

  /** Items between commas or semicolons. */
  list(name: string): string[] {
    return this.text(name)
      .split(/\s*[,;，、]\s*/)
      .filter(Boolean);
  }

  ticked(name: string): boolean {
    return this.data.has(name);
  }

  /** The file that was chosen or, without one, the text that was typed. */
  upload(file: string, typed: string): Blob {
    const chosen = this.data.get(file);
    return chosen instanceof File && chosen.name ? chosen : new Blob([this.text(typed)]);
  }
}

interface FormProps extends Parent {
  submit: string;
  danger?: boolean;
  onSubmit: (entries: Entries) => Promise<unknown>;
}

/** Shows a failure beside the fields, and keeps what was typed. */
export function Form({ submit, danger, onSubmit, children }: FormProps) {
  const busy = useSignal(false);
  const problem = useSignal("");

  async function handle(event: JSX.TargetedSubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    busy.value = true;
    problem.value = "";
    await onSubmit(new Entries(new FormData(event.currentTarget))).catch((error: Error) => {
      problem.value = error.message;
    });
    busy.value = false;
  }

  return (
    <form class="form" onSubmit={handle}>
      {children}
      {problem.value && <Notice kind="problem">{problem}</Notice>}
      <button type="submit" class={`button ${danger ? "danger" : "primary"}`} disabled={busy}>
        {submit}
      </button>
    </form>
  );
}

interface Labelled {
  label: string;
  hint?: string;
  /** In a table's row, the label is only for screen readers. */
  bare?: boolean;
}

function useField({ label, hint, bare }: Labelled) {
  const id = useId();
  return {
    ids: { id, "aria-describedby": hint ? `${id}-hint` : undefined },
    wrap: (control: JSX.Element, look = "") => (
      <div class={`field ${look}`}>
        <label for={id} class={bare ? "unseen" : undefined}>
          {label}
        </label>
        {control}
        {hint && <small id={`${id}-hint`}>{hint}</small>}
      </div>
    ),
  };
}

export function Input({ label, hint, bare, ...rest }: Labelled & JSX.IntrinsicElements["input"]) {
  const { ids, wrap } = useField({ label, hint, bare });
  return wrap(
    <input autocomplete="off" {...ids} {...rest} />,
    rest.type === "checkbox" ? "tick" : "",
  );
}

export function TextArea({ label, hint, ...rest }: Labelled & JSX.IntrinsicElements["textarea"]) {
  const { ids, wrap } = useField({ label, hint });
  return wrap(<textarea rows={6} {...ids} {...rest} />);
}

interface SelectProps extends Labelled {
  name?: string;
  /** Pairs of a value and the text shown for it. */
  options: (readonly [string, string])[];
  value?: string;
  /** The first choice, in a form that reads the field only when it is submitted. */
  chosen?: string;
  /** Shown until a person chooses, which they must. */
  prompt?: string;
  disabled?: boolean;
  onChoose?: (value: string) => void;
}

export function Select(props: SelectProps) {
  const { label, hint, bare, options, chosen, prompt, onChoose, ...rest } = props;
  const current = useSignal(chosen);
  const { ids, wrap } = useField({ label, hint, bare });
  return wrap(
    <select
      {...ids}
      value={current.value}
      required={Boolean(prompt)}
      {...rest}
      onChange={({ currentTarget: { value } }) => {
        if (chosen !== undefined) current.value = value;
        onChoose?.(value);
      }}
    >
      {prompt && <option value="">{prompt}</option>}
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>,
  );
}

export function GradeInput({ grade, hint }: { grade?: number | null; hint?: string }) {
  const limits = { min: 0, max: 12, defaultValue: String(grade ?? "") };
  return <Input label="Grade" name="grade" type="number" hint={hint} {...limits} />;
}
