import { Plus, Users } from "lucide-preact";
import { Link } from "wouter-preact";
import { api } from "../server/api";
import { isAdmin, refreshStudies, studies } from "../server/identity";
import type { Speaker, Study } from "../server/types";
import { count, inNameOrder, NONE, people } from "../ui/format";
import { type Entries, Form, GradeInput, Input } from "../ui/forms";
import { FRESH_SECONDS, Loaded, useLoad } from "../ui/load";
import { closeDialog, complain, confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Table, Tools } from "../ui/parts";
import { addNames } from "./RosterImport";

export function Roster({ study }: { study: Study }) {
  const roster = useLoad(() => api.speakers.list(study.id), [study.id], FRESH_SECONDS);
  const { one, many } = people(study);
  const graded = study.kind === "class";
  const add = isAdmin.value && (
    <Button icon={Plus} look="primary" onClick={() => addNames(study, roster.reload)}>
      Add {many}
    </Button>
  );

  function edit(speaker: Speaker) {
    async function save(entries: Entries) {
      await api.speakers.change(speaker.id, {
        name: entries.text("name"),
        grade: entries.number("grade"),
      });
      closeDialog();
      roster.reload();
    }
    openDialog(
      `Edit ${speaker.name}`,
      <Form submit="Save" onSubmit={save}>
        <Input label="Name" name="name" required maxLength={200} defaultValue={speaker.name} />
        {graded && (
          <GradeInput grade={speaker.grade} hint="Leave it empty for the class's grade." />
        )}
      </Form>,
    );
  }

  async function remove({ id, name }: Speaker) {
    const [models] = await Promise.all([api.models.list(study.id), refreshStudies()]);
    const theirs = models.filter(({ speaker_ids }) => speaker_ids.includes(id));
    const inUse = studies.value.find((each) => each.id === study.id)?.model;
    const warnings = [
      `Every trace of ${name} will be deleted: sessions, recordings and corrections.`,
      theirs.length && `So will ${count(theirs.length, "model")} trained on this voice.`,
      theirs.some((model) => model.id === inUse) && "The study goes back to the shipped model.",
    ];
    confirm("Delete for good", warnings.filter(Boolean).join(" "), () =>
      api.speakers.remove(id).then(refreshStudies).then(roster.reload),
    );
  }

  return (
    <Loaded from={roster}>
      {(speakers) =>
        speakers.length ? (
          <Card title={count(speakers.length, one, many)} actions={add}>
            <Table name="Roster" columns={graded ? ["Name", "Grade", ""] : ["Name", ""]}>
              {inNameOrder(speakers).map((speaker) => (
                <tr key={speaker.id}>
                  <th scope="row">
                    <Link href={`/person/${speaker.id}`}>{speaker.name}</Link>
                  </th>
                  {graded && <td>{speaker.grade ?? study.grade ?? NONE}</td>}
                  <td class="tools">
                    {isAdmin.value && (
                      <Tools
                        name={speaker.name}
                        onEdit={() => edit(speaker)}
                        onDelete={() => remove(speaker).catch(complain)}
                      />
                    )}
                  </td>
                </tr>
              ))}
            </Table>
          </Card>
        ) : (
          <Empty icon={Users} title={`No ${many} yet`}>
            <p>Type their names, or import the roster that you already have.</p>
            {add}
          </Empty>
        )
      }
    </Loaded>
  );
}
