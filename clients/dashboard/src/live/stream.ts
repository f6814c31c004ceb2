import type { AudioWarning, Skill, Stream, StreamEvent, StreamStart, Token } from "../server/types";
import { nameOf } from "../ui/format";
import { plainly } from "../ui/plainly";

const TOKENS_HELD = 100;
/** A warning is repeated every 30 s while its cause lasts. */
const WARNING_SECONDS = 35;

/** Where one stream has got to, summed from its events. */
export class LiveStream {
  seq = 0;
  /** Rises with every change, so that a tile can tell when to draw itself again. */
  version = 0;
  state: "live" | "interrupted" | "ended" = "live";
  study?: string;
  /** Its record, which knows of corrections to the name and of why a reading is incomplete. */
  stored?: Stream;
  opening?: StreamStart;
  skill?: Skill;
  failure?: string;
  speaking = false;
  seconds = 0;
  sentence = 0;
  /** For each word that has been reached, whether it counts as an error. */
  errors: boolean[] = [];
  tokens: Token[] = [];
  tokenCount = 0;
  reviewCount = 0;
  private lastWarning?: AudioWarning;

  constructor(readonly id: string) {}

  get name(): string {
    return nameOf(this.id, this.stored?.speaker ?? this.opening?.speaker, this.opening?.device);
  }

  get warning(): AudioWarning | undefined {
    const last = this.lastWarning;
    return last && this.seconds < last.time + WARNING_SECONDS ? last : undefined;
  }

  /** Lower comes first: children who struggle, then faults, then everyone else. */
  get urgency(): number {
    if (this.skill?.category && this.skill.category !== "correct") return 0;
    if (this.state === "ended") return this.failure ? 1 : 3;
    return this.warning || this.state === "interrupted" ? 1 : 2;
  }

  apply(event: StreamEvent): void {
    if (!("seq" in event) || event.seq <= this.seq) return;
    this.seq = event.seq;
    this.version++;
    if ("time" in event) this.seconds = Math.max(this.seconds, event.time);
    switch (event.type) {
      case "stream_start":
        this.opening = event;
        break;
      case "speech_start":
      case "speech_end":
        this.speaking = event.type === "speech_start";
        break;
      case "token":
        this.tokens = [...this.tokens, event].slice(-TOKENS_HELD);
        this.tokenCount++;
        this.reviewCount += Number(event.review);
        break;
      case "sentence":
        this.sentence = event.index + 1;
        break;
      case "word":
        // A word that is taken back must not move the reader's place on.
        if (event.scored || event.index < this.errors.length)
          this.errors[event.index] = event.scored && event.error;
        break;
      case "skill":
        this.skill = event;
        break;
      case "warning":
        this.lastWarning = event;
        break;
      case "error":
        this.failure = plainly(event);
        this.state = "ended";
        break;
      case "summary":
        this.seconds = event.seconds;
        this.state = "ended";
    }
  }
}
