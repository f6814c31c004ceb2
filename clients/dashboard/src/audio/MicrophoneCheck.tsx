import { useSignal } from "@preact/signals";
import { Check, Mic } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { Select } from "../ui/forms";
import { useLoad } from "../ui/load";
import { Button, Notice } from "../ui/parts";
import { Microphone, NEEDS_HTTPS, peakOf } from "./microphone";

const AUDIBLE = 0.02;
const CLIPPED = 0.99;
const METER_RANGE_DB = 60;
const BLOCKS_JUDGED = 75;
const BLOCKS_OF_SPEECH = 4;

const VERDICTS = {
  quiet: "Say a few words. If the bar hardly moves, come closer or choose another microphone.",
  loud: "That is too loud. Move back a little, or lower the microphone's volume.",
  good: "That sounds good.",
};

/** The headset chosen for one reader or speaker serves the next. */
let chosen: string | undefined;

/** Owns a page's microphone, and lets go of it when the page closes. */
export function useMicrophone() {
  const current = useSignal<Microphone | null>(null);
  const problem = useSignal("");
  const life = useRef({ over: false }).current;
  function close() {
    current.peek()?.close();
    current.value = null;
  }
  async function open(deviceId = chosen) {
    chosen = undefined;
    try {
      const opened = await Microphone.open(deviceId);
      close();
      chosen = deviceId;
      current.value = opened;
      problem.value = "";
      if (life.over) close();
    } catch (error) {
      close();
      problem.value = (error as Error).message;
    }
  }
  useEffect(
    () => () => {
      life.over = true;
      close();
    },
    [],
  );
  return { current, problem, open };
}

export function Level({ microphone }: { microphone: Microphone }) {
  const peak = microphone.peak.value;
  const share = Math.max(0, 1 + (20 * Math.log10(peak)) / METER_RANGE_DB);
  return (
    <span class={`level ${peak >= CLIPPED ? "clipped" : ""}`} aria-hidden="true">
      <span style={{ transform: `scaleX(${share})` }} />
    </span>
  );
}

export function HttpsNotice() {
  return isSecureContext ? null : <Notice kind="problem">{NEEDS_HTTPS}</Notice>;
}

interface Props {
  access: ReturnType<typeof useMicrophone>;
  start: string;
  onStart: (microphone: Microphone) => void;
}

export function MicrophoneCheck({ access, start, onStart }: Props) {
  const microphone = access.current.value;
  const verdict = useSignal<keyof typeof VERDICTS>("quiet");
  const inputs = useLoad(
    async () => (microphone ? navigator.mediaDevices.enumerateDevices() : []),
    [microphone],
  ).value?.filter((device) => device.kind === "audioinput");

  useEffect(() => {
    let peaks: number[] = [];
    verdict.value = "quiet";
    return microphone?.listen((block) => {
      peaks = [...peaks.slice(-BLOCKS_JUDGED), peakOf(block)];
      if (peaks.some((peak) => peak >= CLIPPED)) verdict.value = "loud";
      else if (peaks.filter((peak) => peak > AUDIBLE).length >= BLOCKS_OF_SPEECH) {
        verdict.value = "good";
      }
    });
  }, [microphone]);

  if (!microphone || microphone.unplugged.value) {
    const problem = microphone ? "The microphone was unplugged. Plug it in." : access.problem.value;
    return (
      <div class="check">
        {problem ? (
          <Notice kind="problem">{problem}</Notice>
        ) : (
          <p>If the browser asks to use the microphone, choose Allow.</p>
        )}
        <Button icon={Mic} onClick={() => access.open()}>
          Try again
        </Button>
      </div>
    );
  }
  const good = verdict.value === "good";
  return (
    <div class="check">
      <span class={`orb ${verdict.value}`}>{good ? <Check /> : <Mic />}</span>
      <Level microphone={microphone} />
      <p role="status">{VERDICTS[verdict.value]}</p>
      {inputs && inputs.length > 1 && (
        <Select
          label="Microphone"
          value={microphone.deviceId}
          options={inputs.map((input) => [input.deviceId, input.label])}
          onChoose={access.open}
        />
      )}
      <Button look={good ? "primary" : undefined} onClick={() => onStart(microphone)}>
        {good ? start : "Start anyway"}
      </Button>
    </div>
  );
}
