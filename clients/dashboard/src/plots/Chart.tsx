import type * as Plot from "@observablehq/plot";
import { useEffect, useRef, useState } from "preact/hooks";
import { useLoad } from "../ui/load";

type Drawings = typeof import("./drawings");

interface Props {
  /** What the chart shows, for those who cannot see it. */
  label: string;
  draw: (drawings: Drawings, width: number) => ReturnType<typeof Plot.plot>;
  /** The chart is drawn again when this changes. */
  data: unknown;
}

export function Chart({ label, draw, data }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  // Loaded on first use: a reader's tablet never needs the plotting library.
  const drawings = useLoad(() => import("./drawings"), []).value;

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry?.contentRect.width ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!drawings || !width) return;
    const plot = draw(drawings, width);
    // The page's policy forbids inline style sheets; plots.css stands in.
    plot.querySelector("style")?.remove();
    plot.ariaHidden = "true";
    box.current?.replaceChildren(plot);
  }, [drawings, width, data]);

  return <div ref={box} class="chart" role="img" aria-label={label} />;
}
