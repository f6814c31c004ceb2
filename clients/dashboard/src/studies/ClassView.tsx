import { Plus, Tablet, Users } from "lucide-preact";
import { Board } from "../live/Board";
import { api } from "../server/api";
import { isAdmin } from "../server/identity";
import type { Study } from "../server/types";
import { useLoad } from "../ui/load";
import { Button, Empty } from "../ui/parts";
import { addNames } from "./RosterImport";

export function ClassView({ study }: { study: Study }) {
  const roster = useLoad(() => api.speakers.list(study.id), [study.id]);
  const empty =
    roster.value?.length === 0 ? (
      <Empty icon={Users} title="This class is empty">
        <p>Add the children first. Each of them then taps their own name to read.</p>
        {isAdmin.value && (
          <Button icon={Plus} look="primary" onClick={() => addNames(study, roster.reload)}>
            Add children
          </Button>
        )}
      </Empty>
    ) : (
      <Empty icon={Tablet} title="Nobody is reading just now">
        <p>
          Choose <b>Join tablets</b> to show a code, or <b>Read here</b> to use this device. Each
          reader gets a tile, and those who need help come first.
        </p>
      </Empty>
    );
  return <Board study={study.id} empty={empty} />;
}
