import { useSignal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import WaveSurfer from "wavesurfer.js";
import Regions from "wavesurfer.js/plugins/regions";
import Spectrogram from "wavesurfer.js/plugins/spectrogram";
import { api } from "../server/api";
import { respond } from "../server/http";
import { isAdmin } from "../server/identity";
import type { Span, Stream } from "../server/types";
import { Notice } from "../ui/parts";

const MARGIN_SECONDS = 0.35;
const SHORTEST_SECONDS = 0.02;

export interface ClipProps {
  stream: Stream;
  span: Span;
  /** The span is played whenever this rises. */
  plays: number;
  /** Absent where the boundaries cannot be moved. */
  onMove?: (span: Span) => void;
}

/** The audio around one token or word, with its boundaries to drag. */
export function Clip({ stream, span, plays, onMove }: ClipProps) {
  const box = useRef<HTMLDivElement>(null);
  const player = useSignal<ReturnType<typeof createPlayer> | null>(null);
  const loadedUrl = useSignal("");
  const problem = useSignal("");
  const played = useRef(0);
  const moved = useRef(onMove);
  moved.current = onMove;

  const from = Math.max(0, span.start - MARGIN_SECONDS);
  const to = Math.min(stream.audio_seconds ?? 0, span.end + MARGIN_SECONDS);
  const url = useMemo(() => api.streams.audio(stream.id, from, to), [from, to]);

  useEffect(() => {
    const created = createPlayer(box.current as HTMLElement, stream.mode === "tokens");
    player.value = created;
    return () => created.surfer.destroy();
  }, []);

  useEffect(() => {
    const wanted = new AbortController();
    const { signal } = wanted;
    respond(url)
      .then((response) => response.blob())
      .then((audio) => (signal.aborted ? undefined : player.value?.surfer.loadBlob(audio)))
      .then(
        () => {
          if (signal.aborted) return;
          loadedUrl.value = url;
          problem.value = "";
        },
        (error: Error) => {
          if (!signal.aborted) problem.value = error.message;
        },
      );
    return () => {
      wanted.abort();
      loadedUrl.value = "";
    };
  }, [url]);

  useEffect(() => {
    if (!player.value || loadedUrl.value !== url) return;
    const { surfer, regions } = player.value;
    const region = regions.addRegion({
      start: span.start - from,
      end: span.end - from,
      color: "#f2b5441f",
      drag: false,
      resize: isAdmin.value && Boolean(onMove),
      minLength: SHORTEST_SECONDS,
    });
    const seconds = (time: number) => Number((from + time).toFixed(3));
    region.on("update-end", () =>
      moved.current?.({ start: seconds(region.start), end: seconds(region.end) }),
    );
    if (plays > played.current) play(surfer.getDecodedData(), region);
    played.current = plays;
    return () => region.remove();
  }, [loadedUrl.value, url, span.start, span.end, plays]);

  return (
    <>
      <div ref={box} class={stream.mode === "tokens" ? "clip tall" : "clip"} />
      {problem.value && <Notice kind="problem">{problem}</Notice>}
    </>
  );
}

let speakers: AudioContext | undefined;
let sounding: AudioBufferSourceNode | undefined;

/** Unlike an <audio> element, this stops at the very sample asked for. */
function play(buffer: AudioBuffer | null, { start, end }: Span): void {
  speakers ??= new AudioContext();
  void speakers.resume();
  sounding?.stop();
  sounding = new AudioBufferSourceNode(speakers, { buffer });
  sounding.connect(speakers.destination);
  sounding.start(0, start, end - start);
}

function createPlayer(container: HTMLElement, withSpectrogram: boolean) {
  const regions = Regions.create();
  const surfer = WaveSurfer.create({
    container,
    sampleRate: 32000,
    height: 84,
    normalize: true,
    interact: false,
    waveColor: "#1d6f75",
    cursorWidth: 0,
    plugins: [regions],
  });
  if (withSpectrogram) {
    // A short window, so that formants show and not harmonics.
    const wideBand = { fftSamples: 256, noverlap: 208, frequencyMax: 5000, height: 120 };
    surfer.registerPlugin(
      Spectrogram.create({ ...wideBand, scale: "linear", colorMap: "gray", labels: false }),
    );
  }
  return { surfer, regions };
}
