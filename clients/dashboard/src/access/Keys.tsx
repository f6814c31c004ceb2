import { KeyRound, Plus } from "lucide-preact";
import { api } from "../server/api";
import { identity, isOwner, refreshIdentity, refreshStudies, studies } from "../server/identity";
import type { Key, Role } from "../server/types";
import { day, moment } from "../ui/format";
import { type Entries, Form, Input, Select } from "../ui/forms";
import { FRESH_SECONDS, Loaded, useLoad } from "../ui/load";
import { confirm, openDialog } from "../ui/overlays";
import { Button, Card, Empty, Heading, Table } from "../ui/parts";
import { OwnerKey, Secret } from "./Secret";

const ROLES: Record<Role, string> = {
  view: "See results",
  admin: "Record, correct, manage and delete",
  stream: "Send audio only",
  tablet: "Read on a tablet",
};
const EVERYTHING = "Every class and study";

function scopeOf({ study }: Key): string {
  if (study === null) return EVERYTHING;
  return studies.value.find(({ id }) => id === study)?.name ?? "One class or study";
}

export function Keys() {
  const keys = useLoad(() => refreshStudies().then(api.keys.list), [], FRESH_SECONDS);

  async function add(entries: Entries) {
    const { secret, owner_secret } = await api.keys.add({
      name: entries.text("name"),
      role: entries.text("role") as Role,
      study: entries.text("study") || null,
    });
    openDialog(
      "The new key",
      <div class="stack">
        <p>Copy it now and hand it over. It is shown only once.</p>
        <Secret secret={secret} name="the new key" />
        {owner_secret && <OwnerKey secret={owner_secret} />}
      </div>,
    );
    keys.reload();
    await refreshIdentity();
  }

  function revoke({ id, name }: Key) {
    const warning = `Whoever uses “${name}” is signed out at once, with any tablets that it let in. That includes you, if it is yours.`;
    confirm("Revoke the key", warning, () => api.keys.revoke(id).then(keys.reload));
  }

  const scopes = studies.value.map(({ id, name }) => [id, name] as const);
  const form = (
    <Form submit="Create the key" onSubmit={add}>
      <Input label="Who or what is it for?" name="name" required maxLength={200} />
      <Select
        label="It can"
        name="role"
        options={Object.entries(ROLES).filter(([role]) => role !== "tablet")}
      />
      <Select
        label="In"
        name="study"
        options={isOwner.value ? [...scopes, ["", EVERYTHING]] : scopes}
      />
    </Form>
  );
  return (
    <>
      <Heading title="Keys" above="Who may do what">
        <Button icon={Plus} look="primary" onClick={() => openDialog("New key", form)}>
          New key
        </Button>
      </Heading>
      <Loaded from={keys}>
        {(all) => {
          const working = all.filter(
            (key) =>
              !key.revoked_at && !(key.expires_at && Date.parse(key.expires_at) < Date.now()),
          );
          return working.length ? (
            <Card title="Working keys">
              <Table name="List of keys" columns={["For", "Can", "In", "Made", "Expires", ""]}>
                {working.map((key) => (
                  <tr key={key.id}>
                    <th scope="row">{key.name}</th>
                    <td>{ROLES[key.role]}</td>
                    <td>{scopeOf(key)}</td>
                    <td>{day(key.created_at)}</td>
                    <td>{key.expires_at ? moment(key.expires_at) : "Never"}</td>
                    <td class="tools">
                      <Button look="quiet" label={`Revoke ${key.name}`} onClick={() => revoke(key)}>
                        Revoke
                      </Button>
                    </td>
                  </tr>
                ))}
              </Table>
            </Card>
          ) : (
            <Empty icon={KeyRound} title="No keys yet">
              <p>
                {identity.value?.open
                  ? "Anyone on this computer can use Tonelark, and nobody else can. From the first key on, everybody needs one."
                  : "Make a key for each teacher, researcher or device."}
              </p>
            </Empty>
          );
        }}
      </Loaded>
    </>
  );
}
