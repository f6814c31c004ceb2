import { useComputed } from "@preact/signals";
import { ArrowRight, Check, Mic } from "lucide-preact";
import { Level } from "../audio/MicrophoneCheck";
import { useKeys } from "../ui/keyboard";
import { Button } from "../ui/parts";
import type { Reading } from "./reading";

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

/** The whole passage as plain text, as the grade norms assume, or a list as a sheet of rows. */
export function Minute({ reading }: { reading: Reading }) {
  const { start, paragraphs, sentences } = reading.lesson;
  const seconds = useComputed(() => Math.floor(reading.timed.value));
  const lang = start.language ?? undefined;
  const items = sentences.flatMap(({ words }) => words);
  const columns = start.task === "letters" ? 10 : 5;
  const lines = paragraphs.reduce((sum, { text }) => sum + Math.ceil((text.length + 1) / LINE), 0);
  return (
    <>
      {start.task === "passage" ? (
        <div class="whole" style={{ "--lines": lines }} lang={lang} dir="auto">
          {paragraphs.map(({ index, text, scored }) => (
            <p key={index} class={scored ? "" : "muted"}>
              {text}
            </p>
          ))}
        </div>
      ) : (
        <ol
          class="sheet"
          lang={lang}
          dir="auto"
          style={{
            "--columns": columns,
            "--lines": Math.ceil(items.length / columns),
            "--letters": Math.max(...items.map(({ length }) => length)),
          }}
        >
          {items.map((item, at) => (
            <li key={at}>{item}</li>
          ))}
        </ol>
      )}
      <footer class="stage-foot">
        <Listening reading={reading} />
        <progress value={seconds} max={start.limit ?? 0} aria-label="Time" />
        {/* Otherwise a child who gives up could stop the clock, and be scored on a few seconds. */}
        {!reading.hearsTheEnd.value && (
          <Button look="primary" icon={Check} onClick={() => reading.uplink.end()}>
            I have finished
          </Button>
        )}
      </footer>
    </>
  );
}
