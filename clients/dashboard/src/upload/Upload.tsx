import { FolderOpen } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { Link } from "wouter-preact";
import { navigate } from "wouter-preact/use-hash-location";
import { passageOptions, textsOf, whatIsRead } from "../reader/setup";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type { Speaker, Study } from "../server/types";
import { Result } from "../studies/Sessions";
import { count, nameOptions, people } from "../ui/format";
import { type Entries, Form, Input, Select } from "../ui/forms";
import { Loaded, useLoad } from "../ui/load";
import { complain } from "../ui/overlays";
import { Button, Card, Table } from "../ui/parts";
import { Batch, type Item, isOpen } from "./batch";
import { chosenFiles, droppedFiles } from "./files";

/** Takes files that are dropped anywhere on a study's pages. */
export function useDrop(study: Study): void {
  useEffect(() => {
    function handle(event: DragEvent) {
      const drop = event.dataTransfer;
      const elsewhere = document.querySelector("dialog");
      if (!isAdmin.value || elsewhere || !drop?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type !== "drop") return;
      droppedFiles(drop)
        .then((files) => Batch.of(study.id).add(files))
        .then(() => navigate(`/study/${study.id}/upload`), complain);
    }
    const listeners = new AbortController();
    addEventListener("dragover", handle, { signal: listeners.signal });
    addEventListener("drop", handle, { signal: listeners.signal });
    return () => listeners.abort();
  }, [study.id]);
}

export function Upload({ study }: { study: Study }) {
  const batch = Batch.of(study.id);
  const picker = (label: string, kind: object) => (
    <Input
      label={label}
      type="file"
      {...kind}
      onChange={({ currentTarget: input }) => {
        batch.add(chosenFiles(input.files)).catch(complain);
        input.value = "";
      }}
    />
  );
  return (
    <>
      <Card title="Recordings that you already have">
        <p class="muted">
          <FolderOpen /> Drop a folder or some files on this page. Each is matched to the{" "}
          {people(study).one} whose name is in its own name, or in its folder's.
        </p>
        <div class="row">
          {picker("Choose a folder", { webkitdirectory: true })}
          {picker("Choose files", { multiple: true })}
        </div>
      </Card>
      {batch.items.value.length > 0 && <Matching study={study} batch={batch} />}
    </>
  );
}

function Matching({ study, batch }: { study: Study; batch: Batch }) {
  const lists = useLoad(() => Promise.all([api.speakers.list(study.id), textsOf(study.id)]), []);
  const isClass = study.kind === "class";
  const items = batch.items.value;
  const done = items.filter(({ state }) => state === "done").length;
  const busy = items.some((item) => !isOpen(item) && item.state !== "done");

  async function send(entries: Entries) {
    if (!batch.ready.length) throw new Error("Choose whose each recording is.");
    const passage = isClass && lists.value?.[1][entries.number("passage") ?? -1];
    const reading = passage && {
      mode: "reading",
      limit: entries.number("limit"),
      ...whatIsRead(passage),
    };
    batch.send({ keep_audio: study.keep_audio, ...reading });
  }

  return (
    <Card
      title={`${done} of ${count(items.length, "recording")} done`}
      actions={
        busy ? "Keep this tab open." : <Button onClick={() => batch.clear()}>Clear the list</Button>
      }
    >
      <Loaded from={lists}>
        {([speakers, passages]) => (
          <>
            <Table name="Recordings" columns={["File", "Whose", "Recorded on", "Progress"]}>
              {items.map((item, at) => (
                <Row key={`${at} ${item.path}`} {...{ item, speakers, batch }} mayAdd={!isClass} />
              ))}
            </Table>
            {items.some(isOpen) && (
              <Form submit={`Analyse ${count(batch.ready.length, "recording")}`} onSubmit={send}>
                {isClass && (
                  <div class="row">
                    <Select
                      label="Passage"
                      name="passage"
                      prompt="Choose…"
                      options={passageOptions(passages)}
                    />
                    <Input
                      label="Seconds to score"
                      name="limit"
                      type="number"
                      min={1}
                      max={600}
                      hint="From the first word. Leave it empty for the whole reading."
                    />
                  </div>
                )}
                <small>
                  The voice recordings are {study.keep_audio ? "kept" : "not kept"}, as in Settings.
                </small>
              </Form>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Row(props: { item: Item; speakers: Speaker[]; batch: Batch; mayAdd: boolean }) {
  const { item, speakers, batch, mayAdd } = props;
  const { path, madeAt } = item;
  const folder = path.split("/").at(-2) ?? "";
  const stem = item.file.name.replace(/\.\w+$/, "");
  const newNames = mayAdd ? [...new Set([folder, stem])].filter(Boolean) : [];

  function assign(speaker: string) {
    // A speaker's folder may hold hundreds of takes.
    const beside = (other: Item) => !other.speaker && other.path.split("/").at(-2) === folder;
    const all = speaker && speaker === folder ? batch.items.value.filter(beside) : [];
    for (const each of [item, ...all]) batch.change(each, { speaker });
  }
  return (
    <tr>
      <th scope="row">{path}</th>
      <td>
        <Select
          bare
          label={`Whose is ${path}?`}
          disabled={!isOpen(item)}
          value={item.speaker}
          options={[
            ["", "Leave out"],
            ...nameOptions(speakers),
            ...newNames.map((name) => [name, `New: ${name}`] as const),
          ]}
          onChoose={assign}
        />
      </td>
      <td>
        <Input
          bare
          label={`When was ${path} recorded?`}
          type="date"
          disabled={!isOpen(item)}
          // Swedish writes a date as this field needs it.
          defaultValue={madeAt.toLocaleDateString("sv")}
          onChange={({ currentTarget: { value } }) =>
            value && batch.change(item, { madeAt: new Date(`${value}T12:00`) })
          }
        />
      </td>
      <td>
        <Progress {...item} />
      </td>
    </tr>
  );
}

function Progress({ state, stream, problem, speaker, path }: Item) {
  if (state === "failed") return <span class="alarm">{problem}</span>;
  if (state === "done" && stream) {
    return (
      <>
        <Result stream={stream} /> <Link href={`/review/${stream.id}`}>Review</Link>
      </>
    );
  }
  if (state === "analysing") return <progress value={stream?.progress ?? 0} aria-label={path} />;
  if (state === "new") return speaker ? "Ready" : <span class="badge missed">No match</span>;
  return state === "sending" ? "Sending…" : "Waiting";
}
