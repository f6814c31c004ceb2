import { ChartSpline } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { TokenPlots } from "../plots/TokenPlots";
import { api } from "../server/api";
import type { StoredToken, Study } from "../server/records";
import { count } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Empty } from "../ui/parts";

function isSound({ discarded, checked, review, clipped, take }: StoredToken): boolean {
  return !discarded && (checked || !(review || clipped || (take && take.verdict !== "kept")));
}

export function Plots({ tokens }: { tokens: StoredToken[] }) {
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
        <small>Left out: {count(left, "token")}, discarded or doubtful and not yet checked.</small>
      )}
    </>
  );
}

export function StudyPlots({ study }: { study: Study }) {
  const tokens = useLoad(() => api.studies.tokens(study.id), [study.id]);
  return <Loaded from={tokens}>{(all) => <Plots tokens={all} />}</Loaded>;
}
