import { Download } from "lucide-preact";
import { address, respond } from "../server/http";
import type { Mode } from "../server/types";
import { download } from "../ui/download";
import { type Entries, Form, Input } from "../ui/forms";
import { closeDialog, openDialog } from "../ui/overlays";
import { Button } from "../ui/parts";

const FORMATS: [format: string, name: string, hint: string, only?: Mode][] = [
  ["class", "Class table", "A spreadsheet with one row a reading.", "reading"],
  ["csv", "Tidy CSV", "One row a token, word or sentence, for R or a spreadsheet."],
  ["contours", "Pitch contours", "A CSV of time-normalised F0, one row a point.", "tokens"],
  ["textgrid", "Praat TextGrid", "One file a session."],
  ["eaf", "ELAN", "One file a session."],
  ["audio", "Whole recording", "A WAV file to open beside a TextGrid. Needs kept audio."],
  ["wav", "WAV clips", "One file a token, with margins. Needs kept audio.", "tokens"],
  ["jsonl", "Events", "Everything the analyzer said, as JSON lines."],
];

async function save(path: string, entries: Entries): Promise<void> {
  const [format, rejected] = [entries.text("format"), entries.ticked("rejected")];
  const response = await respond(address(`${path}/export`, { format, rejected }));
  const disposition = response.headers.get("Content-Disposition") ?? "";
  const name =
    /filename\*=utf-8''([^;]+)/i.exec(disposition) ?? /filename="([^"]+)"/.exec(disposition);
  download(decodeURIComponent(name?.[1] ?? format), await response.blob());
  closeDialog();
}

/** `path` is that of a stream or a study. */
export function ExportButton({ path, mode }: { path: string; mode?: Mode }) {
  const formats = FORMATS.filter(([, , , only]) => !only || !mode || only === mode);
  const form = (
    <Form submit="Download" onSubmit={(entries) => save(path, entries)}>
      <fieldset class="options">
        <legend>Format</legend>
        {formats.map(([format, name, hint], at) => (
          <label key={format}>
            <input type="radio" name="format" value={format} defaultChecked={at === 0} />
            <b>{name}</b>
            <small>{hint}</small>
          </label>
        ))}
      </fieldset>
      {mode !== "reading" && (
        <Input
          label="Include rejected takes"
          name="rejected"
          type="checkbox"
          hint="In tables and clips. TextGrids always have them, on a tier of their own."
        />
      )}
    </Form>
  );
  return (
    <Button icon={Download} onClick={() => openDialog("Export", form)}>
      Export
    </Button>
  );
}
