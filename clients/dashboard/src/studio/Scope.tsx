import { useEffect, useRef } from "preact/hooks";
import { labelOf } from "../ui/format";
import type { Run } from "./run";
import { TRACE_SECONDS } from "./trace";

const [LOWEST_HZ, HIGHEST_HZ] = [60, 600];
const GRID_HZ = [100, 200, 400];
const LABEL_ROOM = 28;

/** The live waveform, with the pitch and the tokens over it. */
export function Scope({ run }: { run: Run }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    let frame = 0;
    return run.uplink.seconds.subscribe(() => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => canvas.current && draw(canvas.current, run));
    });
  }, [run]);
  return <canvas ref={canvas} class="scope" role="img" aria-label="Live waveform and pitch" />;
}

function draw(canvas: HTMLCanvasElement, { trace, heard, uplink }: Run): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  if (!pen) return;
  pen.scale(devicePixelRatio, devicePixelRatio);
  const room = height - LABEL_ROOM;
  const x = (time: number) => width * (1 + (time - uplink.seconds.peek()) / TRACE_SECONDS);
  const y = (hz: number) =>
    height - (room * Math.log(hz / LOWEST_HZ)) / Math.log(HIGHEST_HZ / LOWEST_HZ);

  pen.font = "600 14px system-ui";
  for (const { token } of heard.peek().slice(-TRACE_SECONDS * 4)) {
    pen.fillStyle = "#ffffff17";
    pen.fillRect(x(token.start), 0, x(token.end) - x(token.start), height);
    pen.fillStyle = "#ffffff";
    pen.fillText(labelOf(token), x(token.start) + 6, 19);
  }

  pen.fillStyle = "#6fb5b0";
  for (const { time, value } of trace.peaks) {
    // The square root keeps a quiet voice visible.
    const size = Math.max(1, Math.sqrt(value ?? 0) * room * 0.9);
    pen.fillRect(x(time), LABEL_ROOM + (room - size) / 2, 1.2, size);
  }

  pen.font = "11px system-ui";
  for (const hz of GRID_HZ) {
    pen.fillStyle = "#ffffff1c";
    pen.fillRect(0, y(hz), width, 1);
    pen.fillStyle = "#c5d6d6";
    pen.fillText(`${hz} Hz`, 8, y(hz) - 4);
  }

  Object.assign(pen, { strokeStyle: "#f2b544", lineWidth: 3, lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  trace.pitch.forEach(({ time, value }, at) => {
    if (value) pen[trace.pitch[at - 1]?.value ? "lineTo" : "moveTo"](x(time), y(value));
  });
  pen.stroke();
}
