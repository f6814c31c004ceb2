import { BookOpen, QrCode } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { Link } from "wouter-preact";
import { joinTablets } from "../access/JoinCode";
import { StudyPlots } from "../plots/StoredPlots";
import { Groups } from "../report/Groups";
import { isAdmin } from "../server/identity";
import type { Study } from "../server/types";
import { Button, Heading } from "../ui/parts";
import { Upload, useDrop } from "../upload/Upload";
import { ClassView } from "./ClassView";
import { ExportButton } from "./Export";
import { Models } from "./Models";
import { Passages } from "./Passages";
import { PromptLists } from "./PromptLists";
import { Roster } from "./Roster";
import { Sessions } from "./Sessions";
import { Settings } from "./Settings";

type Tabs = Record<string, FunctionComponent<{ study: Study }>>;

const MODES = { class: "reading", study: "tokens", both: undefined } as const;

/** Streams that name no study go to the default one, whatever their mode. */
const kindOf = (study: Study) => (study.id === "default" ? "both" : study.kind);

function StudySessions({ study }: { study: Study }) {
  const mode = MODES[kindOf(study)];
  const actions = <ExportButton path={`studies/${study.id}`} mode={mode} />;
  return <Sessions filter={{ study: study.id }} actions={actions} />;
}

const TABS: Record<keyof typeof MODES, Tabs> = {
  both: {
    Sessions: StudySessions,
    Roster,
    Passages,
    Studio: PromptLists,
    Plots: StudyPlots,
    Model: Models,
  },
  class: { Live: ClassView, Groups, Roster, Passages, Sessions: StudySessions },
  study: {
    Studio: PromptLists,
    Speakers: Roster,
    Sessions: StudySessions,
    Plots: StudyPlots,
    Model: Models,
  },
};

export function StudyPage({ study, tab }: { study: Study; tab?: string }) {
  const tabs: Tabs = { ...TABS[kindOf(study)], ...(isAdmin.value && { Upload, Settings }) };
  const names = Object.keys(tabs);
  const current = names.find((name) => name.toLowerCase() === tab) ?? names[0] ?? "";
  const Content = tabs[current];
  useDrop(study);
  const isClass = study.kind === "class";
  const grade = study.grade === null ? "" : ` · Grade ${study.grade}`;
  return (
    <>
      <Heading title={study.name} above={isClass ? `Class${grade}` : "Study"}>
        {isClass && isAdmin.value && (
          <>
            <Link class="button" href={`/read/${study.id}`}>
              <BookOpen /> Read here
            </Link>
            <Button icon={QrCode} look="primary" onClick={() => joinTablets(study)}>
              Join tablets
            </Button>
          </>
        )}
      </Heading>
      <nav class="tabs" aria-label={isClass ? "Class" : "Study"}>
        {names.map((name) => (
          <Link
            key={name}
            href={`/study/${study.id}/${name.toLowerCase()}`}
            aria-current={name === current ? "page" : undefined}
          >
            {name}
          </Link>
        ))}
      </nav>
      {Content && <Content study={study} />}
    </>
  );
}
