import { CircleDot, Download, EarOff, Mic } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { download } from "../ui/download";
import { Button, Notice } from "../ui/parts";
import type { Uplink } from "./uplink";

export function AudioKept({ kept }: { kept: boolean }) {
  return (
    <span class={`badge ${kept ? "kept" : ""}`}>
      {kept ? <CircleDot /> : <EarOff />}
      {kept ? "Voice recording is kept" : "Voice recording is not kept"}
    </span>
  );
}

/** Says what has become of the recording. While it is shown, leaving the page ends the stream. */
export function RecordingState({ uplink, waiting }: { uplink: Uplink; waiting: string }) {
  useEffect(() => () => uplink.end(), [uplink]);
  const problem = uplink.problem.value;
  if (problem) {
    return (
      <Notice kind="problem">
        <p>{problem}</p>
        {uplink.hasUnsentAudio && (
          <Button icon={Download} onClick={() => download("unsent.wav", uplink.unsentAudio())}>
            Save the audio that was not sent
          </Button>
        )}
      </Notice>
    );
  }
  if (uplink.microphone.interrupted.value && !uplink.stopped.value) {
    return (
      <Notice kind="problem">
        <p>This device has stopped its microphone. Nothing that is said now is recorded.</p>
        <Button icon={Mic} onClick={() => uplink.microphone.wake()}>
          Turn it back on
        </Button>
      </Notice>
    );
  }
  return uplink.state.value === "waiting" ? (
    <Notice kind="warning">
      {waiting} {uplink.reason}
    </Notice>
  ) : null;
}
