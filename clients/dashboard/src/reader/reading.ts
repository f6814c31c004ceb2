import { batch, signal } from "@preact/signals";
import type { Microphone } from "../audio/microphone";
import { type StartFields, Uplink } from "../audio/uplink";
import type { SentencePreview, StreamEvent } from "../server/types";

export type Activity = "follow" | "paced" | "minute";

export const MINUTE = 60;
/** At a set pace: time to see a sentence before its first word is lit, and to finish its last. */
const [LEAD_SECONDS, TAIL_SECONDS] = [0.7, 1.2];
/** Following the voice: the quiet after a sentence before the page turns. */
const TURN_SECONDS = 0.6;
/** Without word events, this share of a sentence's syllables counts as having read it. */
const MOST_SYLLABLES = 0.8;

interface Lesson {
  activity: Activity;
  wordsPerMinute: number;
  sentences: SentencePreview[];
  start: StartFields;
}

/** One child's reading. It tells the screen where they are, and nothing of how they are doing. */
export class Reading {
  readonly uplink: Uplink;
  readonly sentence = signal(0);
  /** The word to read now, within the sentence: -1 before the first, its length after the last. */
  readonly word = signal(-1);
  private shownAt = 0;
  private firstWord = 0;
  private syllables = 0;
  private hasWords = false;
  private quietSince: number | null = 0;

  constructor(
    readonly microphone: Microphone,
    readonly lesson: Lesson,
  ) {
    // Even a screen that follows the voice makes a child wait, so the norms do not hold for it.
    const pace = lesson.activity === "minute" ? "self" : "karaoke";
    this.uplink = new Uplink(
      microphone,
      { ...lesson.start, mode: "reading", pace },
      (event) => lesson.activity === "follow" && this.follow(event),
      () => this.tick(),
    );
    if (lesson.activity !== "minute") this.show(0);
  }

  turnPage(): void {
    this.firstWord += this.length;
    const next = this.sentence.value + 1;
    if (next < this.lesson.sentences.length) this.show(next);
    else this.uplink.end();
  }

  private get length(): number {
    return this.lesson.sentences[this.sentence.value]?.words.length ?? 0;
  }

  private show(sentence: number): void {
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
    const { activity, wordsPerMinute } = this.lesson;
    const now = this.uplink.seconds.value;
    if (activity === "minute") {
      if (now >= MINUTE) this.uplink.end();
    } else if (activity === "paced") {
      const seconds = now - this.shownAt - LEAD_SECONDS;
      const secondsAWord = MINUTE / wordsPerMinute;
      this.word.value = Math.max(-1, Math.floor(seconds / secondsAWord));
      if (seconds > this.length * secondsAWord + TAIL_SECONDS) this.turnPage();
    } else if (this.word.value >= this.length && this.quietSince !== null) {
      if (now > this.quietSince + TURN_SECONDS) this.turnPage();
    }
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
