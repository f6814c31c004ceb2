import { ChartSpline } from "lucide-preact";
import { useMemo } from "preact/hooks";
import { doubtful } from "../review/doubts";
import { api } from "../server/api";
import type { StoredToken, Study } from "../server/types";
import { count } from "../ui/format";
import { Loaded, useLoad } from "../ui/load";
import { Empty } from "../ui/parts";
import { TokenPlots } from "./TokenPlots";

export function StoredPlots({ tokens }: { tokens: StoredToken[] }) {
  const sound = useMemo(() => {
    const doubts = new Set(doubtful(tokens));
    return tokens.filter((token) => !token.discarded && (token.checked || !doubts.has(token)));
  }, [tokens]);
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
  return <Loaded from={tokens}>{(all) => <StoredPlots tokens={all} />}</Loaded>;
}
