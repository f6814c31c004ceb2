/** Small pieces that every page is made from. */

import { CircleAlert, Info, type LucideIcon, Pencil, Trash2, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Category, Stream } from "../server/types";
import { CATEGORIES, INCOMPLETE } from "./format";
import lark from "./lark.svg";

export interface Parent {
  children?: ComponentChildren;
}

export function Brand() {
  return (
    <span class="brand">
      <img src={lark} alt="" width={34} height={34} />
      Tonelark
    </span>
  );
}

export function Heading(props: Parent & { title: string; above?: ComponentChildren }) {
  useEffect(() => {
    document.title = `${props.title} · Tonelark`;
  }, [props.title]);
  return (
    <header class="heading">
      <div>
        {props.above && <p class="above">{props.above}</p>}
        <h1>{props.title}</h1>
      </div>
      <div class="actions">{props.children}</div>
    </header>
  );
}

export function Card(props: Parent & { title: string; actions?: ComponentChildren }) {
  return (
    <section class="card">
      <header>
        <h2>{props.title}</h2>
        <div class="actions">{props.actions}</div>
      </header>
      {props.children}
    </section>
  );
}

const NOTICE_ICONS = { info: Info, warning: TriangleAlert, problem: CircleAlert };

export function Notice({ kind, children }: Parent & { kind: keyof typeof NOTICE_ICONS }) {
  const Icon = NOTICE_ICONS[kind];
  return (
    <div class={`notice ${kind}`} role={kind === "problem" ? "alert" : "status"}>
      <Icon />
      <div>{children}</div>
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: Parent & { icon: LucideIcon; title: string }) {
  return (
    <section class="empty">
      <Icon />
      <h2>{title}</h2>
      {children}
    </section>
  );
}

interface ButtonProps extends Parent {
  icon?: LucideIcon;
  look?: "primary" | "danger" | "quiet";
  /** The name of a button that shows only its icon. */
  label?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: () => void;
}

export function Button({ icon: Icon, look, label, pressed, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      class={`button ${look ?? ""}`}
      aria-label={label}
      title={label}
      aria-pressed={pressed}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function Tools(props: { name: string; onEdit?: () => void; onDelete: () => void }) {
  const { name, onEdit, onDelete } = props;
  return (
    <>
      {onEdit && <Button icon={Pencil} look="quiet" label={`Edit ${name}`} onClick={onEdit} />}
      <Button icon={Trash2} look="quiet" label={`Delete ${name}`} onClick={onDelete} />
    </>
  );
}

export function Figures({ values }: { values: Record<string, ComponentChildren> }) {
  return (
    <dl class="figures">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Table({ name, columns, children }: Parent & { name: string; columns: string[] }) {
  const names = columns.map((column, at) => [`--column-${at + 1}`, JSON.stringify(column)]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a table that scrolls needs the keyboard
    <section class="table" aria-label={name} tabIndex={0}>
      <table style={Object.fromEntries(names)}>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </section>
  );
}

export function CategoryBadge({ category }: { category: Category | null | undefined }) {
  return (
    <span class={`badge ${category ?? ""}`}>{category ? CATEGORIES[category] : "No estimate"}</span>
  );
}

export function IncompleteBadge({ stream: { incomplete } }: { stream: Stream }) {
  return incomplete && <span class="badge missed">{INCOMPLETE[incomplete][0]}</span>;
}

/** An incomplete reading says so in place of its category. */
export function ResultBadge({ stream }: { stream: Stream }) {
  return stream.incomplete ? (
    <IncompleteBadge stream={stream} />
  ) : (
    <CategoryBadge category={stream.totals?.category} />
  );
}
