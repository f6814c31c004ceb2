import { signal } from "@preact/signals";

/** Changes on their way to the server, one at a time. The browser asks before it drops them. */
export class Backlog {
  readonly size = signal(0);
  private steps = Promise.resolve();
  private readonly hold = (event: Event) => event.preventDefault();

  constructor(private readonly onProblem: (error: Error) => void) {}

  add(step: () => unknown): void {
    this.size.value++;
    addEventListener("beforeunload", this.hold);
    this.steps = this.steps
      .then(step)
      .catch(this.onProblem)
      .then(() => {
        if (!--this.size.value) removeEventListener("beforeunload", this.hold);
      });
  }
}
