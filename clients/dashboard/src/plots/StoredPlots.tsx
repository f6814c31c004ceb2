import { ChartSpline } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { api } from "../server/api";
import type { StoredToken, Study } from "../server/types";
import { count } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Empty } from "../ui/parts";
import { TokenPlots } from "./TokenPlots";

function isSound({ discarded, take, checked, doubtful }: StoredToken): boolean {
  return !discarded && (take ? take.verdict === "kept" : checked || !doubtful);
}

export function StoredPlots({ tokens }: { tokens: StoredToken[] }) {
  const sound = useMemo(() => tokens.filter(isSound), [tokens]);
  if (!sound.length) {
    return (
      <Empty icon={ChartSpline} title="Nothing to plot yet">
        <p>Tone contours and the vowel space appear once there are good or checked tokens.</p>
      </Empty>
    );
  }
  const left = tokens.length - sound.length;
  return (
    <>
      <TokenPlots tokens={sound} />
      {left > 0 && (
        <small>
          Left out: {count(left, "token")}, discarded, rejected, or doubtful and not yet checked.
        </small>
      )}
    </>
  );
}

export function StudyPlots({ study }: { study: Study }) {
  const tokens = useLoad(() => api.studies.tokens(study.id), [study.id]);
  return <Loaded from={tokens}>{(all) => <StoredPlots tokens={all} />}</Loaded>;
}
