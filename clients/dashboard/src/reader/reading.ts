import { batch, computed, signal } from "@preact/signals";
import type { Microphone } from "../audio/microphone";
import { type StartFields, Uplink } from "../audio/uplink";
import type { SentencePreview, SheetLine, StreamEvent } from "../server/types";
import { MINUTE } from "./setup";

export type Activity = "follow" | "paced" | "minute";

/** At a set pace: time to see a sentence before its first word is lit, and to finish its last. */
const [LEAD_SECONDS, TAIL_SECONDS] = [0.7, 1.2];
/** Following the voice: the quiet after a sentence before the page turns. */
const TURN_SECONDS = 0.6;
/** Without word events, this share of a sentence's syllables counts as having read it. */
const MOST_SYLLABLES = 0.8;
/** A screen turns without its last word or two, after as long for each as an examiner waits. */
const [MOST_DROPPED, HESITATION_SECONDS] = [2, 3];
/** Past the limit, a timed reading stops even if the service has not said that it is over. */
const SPARE_SECONDS = 30;

interface Lesson {
  activity: Activity;
  wordsPerMinute: number;
  sentences: SentencePreview[];
  paragraphs: SheetLine[];
  start: StartFields;
}

/** One child's reading. It tells the screen where they are, and nothing of how they are doing. */
export class Reading {
  readonly uplink: Uplink;
  readonly sentence = signal(0);
  /** The word to read now, within the sentence: -1 before the first, its length after the last. */
  readonly word = signal(-1);
  /** The seconds on the examiner's clock. */
  readonly timed = computed(
    () => this.uplink.seconds.value - (this.clockStart.value ?? this.uplink.seconds.value),
  );
  /** Whether the service follows the words, and so can tell when the text is finished. */
  readonly hearsTheEnd = computed(
    () => this.followed.value && this.uplink.state.value !== "waiting",
  );
  private readonly followed = signal(true);
  private readonly clockStart = signal<number | null>(null);
  private shownAt = 0;
  private firstWord = 0;
  private syllables = 0;
  private hasWords = false;
  private quietSince: number | null = 0;

  constructor(
    readonly microphone: Microphone,
    readonly lesson: Lesson,
  ) {
    // At the reader's own pace, the service does not time a wait for a screen that comes late.
    const pace = lesson.activity === "paced" ? "karaoke" : "self";
    this.uplink = new Uplink(
      microphone,
      { ...lesson.start, mode: "reading", pace },
      (event) => this.receive(event),
      () => this.tick(),
    );
    if (lesson.activity !== "minute") this.show(0);
  }

  turnPage(): void {
    this.show(this.sentence.value + 1);
  }

  private get length(): number {
    return this.lesson.sentences[this.sentence.value]?.words.length ?? 0;
  }

  /** The first sentence from this one on that is not a heading. After the last, the reading ends. */
  private show(from: number): void {
    const { sentences } = this.lesson;
    const sentence = sentences.findIndex(({ scored }, at) => at >= from && scored > 0);
    if (sentence < 0) {
      this.uplink.end();
      return;
    }
    this.firstWord = sentences.slice(0, sentence).flatMap(({ words }) => words).length;
    this.shownAt = this.uplink.seconds.value;
    this.syllables = 0;
    this.uplink.mark(sentence);
    batch(() => {
      this.sentence.value = sentence;
      this.word.value = this.lesson.activity === "follow" ? 0 : -1;
    });
  }

  /** Runs on the audio's clock, so that each mark lands where the screen really changed. */
  private tick(): void {
    const { activity, wordsPerMinute, start } = this.lesson;
    const now = this.uplink.seconds.value;
    if (activity === "minute") {
      if (now >= (this.clockStart.value ?? 0) + (start.limit ?? MINUTE) + SPARE_SECONDS)
        this.uplink.end();
    } else if (activity === "paced") {
      const seconds = now - this.shownAt - LEAD_SECONDS;
      const secondsAWord = MINUTE / wordsPerMinute;
      this.word.value = Math.max(-1, Math.floor(seconds / secondsAWord));
      if (seconds > this.length * secondsAWord + TAIL_SECONDS) this.turnPage();
    } else if (this.quietSince !== null && this.uplink.state.value === "live") {
      const left = Math.max(0, this.length - this.word.value);
      const nearlyRead = left <= Math.min(MOST_DROPPED, this.word.value);
      const quiet = now - Math.max(this.quietSince, this.shownAt);
      if (nearlyRead && quiet > TURN_SECONDS + left * HESITATION_SECONDS) this.turnPage();
    }
  }

  private receive(event: StreamEvent): void {
    if (event.type === "stream_start") this.followed.value = "words" in event.models;
    if (event.type === "warning" && event.code === "model_mismatch") this.followed.value = false;
    if (this.lesson.activity === "follow") this.follow(event);
    if (event.type !== "skill") return;
    this.clockStart.value = event.clock?.start ?? null;
    // Counting syllables alone would stop a child who repeats words before they are done.
    const finished = event.ending === "finished" && this.followed.value;
    const timeIsUp = event.ending === "timed_out" && this.lesson.activity === "minute";
    if (timeIsUp || (finished && this.lesson.activity !== "paced")) this.uplink.end();
  }

  private follow(event: StreamEvent): void {
    if (event.type === "speech_start") this.quietSince = null;
    if (event.type === "speech_end") this.quietSince = event.time;
    if (event.type === "warning" && event.code === "model_mismatch") this.hasWords = false;
    if (event.type === "word" && event.label !== "missed") {
      this.hasWords = true;
      this.reach(event.index - this.firstWord + 1);
    }
    if (event.type === "syllable" && event.time > this.shownAt && !this.hasWords) {
      const expected = this.lesson.sentences[this.sentence.value]?.syllables || 1;
      const share = ++this.syllables / expected;
      this.reach(share >= MOST_SYLLABLES ? this.length : Math.floor(share * this.length));
    }
  }

  private reach(word: number): void {
    this.word.value = Math.max(this.word.value, word);
  }
}
