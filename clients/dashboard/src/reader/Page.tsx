import { useComputed } from "@preact/signals";
import { ArrowRight, Check, Mic } from "lucide-preact";
import { Level } from "../audio/MicrophoneCheck";
import { useKeys } from "../ui/keyboard";
import { Button } from "../ui/parts";
import { MINUTE, type Reading } from "./reading";

/** About how many letters fit on a line of the whole passage. */
const LINE = 64;

function Listening({ reading }: { reading: Reading }) {
  return (
    <span class="listening">
      <Mic />
      <Level microphone={reading.microphone} />
    </span>
  );
}

/** One sentence a screen, with the word to read lit. */
export function Karaoke({ reading }: { reading: Reading }) {
  const { sentences, activity, start } = reading.lesson;
  const [place, lit] = [reading.sentence.value, reading.word.value];
  const turn = activity === "follow" ? () => reading.turnPage() : undefined;
  useKeys({ ArrowRight: turn });
  return (
    <>
      <p class="karaoke" lang={start.language ?? undefined} dir="auto" key={place}>
        {sentences[place]?.pieces.map((piece, at) => (
          <>
            <span class={at < lit ? "read" : at === lit ? "lit" : ""}>{piece.trimEnd()}</span>
            {piece.endsWith(" ") && " "}
          </>
        ))}
      </p>
      <footer class="stage-foot">
        <Listening reading={reading} />
        <progress value={place + 1} max={sentences.length} aria-label="Sentence" />
        {turn && (
          <Button look="primary" onClick={turn}>
            Next <ArrowRight />
          </Button>
        )}
      </footer>
    </>
  );
}

/** The whole passage as plain text, as the grade norms assume. */
export function Minute({ reading, text }: { reading: Reading; text: string }) {
  const seconds = useComputed(() => Math.floor(reading.uplink.seconds.value));
  const lines = text
    .split("\n")
    .reduce((sum, { length }) => sum + Math.ceil((length + 1) / LINE), 0);
  return (
    <>
      <p
        class="whole"
        style={{ "--lines": lines }}
        lang={reading.lesson.start.language ?? undefined}
        dir="auto"
      >
        {text}
      </p>
      <footer class="stage-foot">
        <Listening reading={reading} />
        <progress value={seconds} max={MINUTE} aria-label="Time" />
        <Button look="primary" icon={Check} onClick={() => reading.uplink.end()}>
          I have finished
        </Button>
      </footer>
    </>
  );
}
