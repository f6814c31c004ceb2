"""Takes a batch's events to the screen or to files, and its faults to standard error."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tonelark.errors import TonelarkError
from tonelark.events import (
    AudioWarning,
    Error,
    Message,
    Sentence,
    StreamStart,
    Token,
    encode_event,
)
from tonelark_clients.batch.plan import Batch, Job
from tonelark_clients.batch.work import unwatched, working
from tonelark_clients.terminal import counted, tell

if TYPE_CHECKING:
    from tonelark.store.exports import Recording

Outcomes = Iterator[tuple[Job, Iterator[Message]]]


@dataclass(frozen=True)
class Destination:
    format: str
    out: Path | None
    overwrite: bool

    def check(self, *, frames: bool) -> None:
        if self.format == "wav" and not self.out:
            raise TonelarkError("bad_settings", "--format wav needs a folder: add --out DIR.")
        if frames and self.format != "jsonl":
            tell("Note: only --format jsonl shows --frames.")

    @property
    def on_screen(self) -> bool:
        return not self.out and self.format not in ("textgrid", "eaf")


class _Faults:
    """Counts the files that fail, and reports what the chosen format would not show."""

    def __init__(self, destination: Destination) -> None:
        self.failed = 0
        self._warn = not destination.on_screen or destination.format not in ("table", "jsonl")

    def watch(self, job: Job, events: Iterator[Message]) -> Iterator[Message]:
        warned = set()
        for event in events:
            match event:
                case Error(message=message):
                    self.failed += 1
                    where = "" if job.stream in message else f"{job.stream}: "
                    tell(f"Error: {where}{message}")
                case StreamStart(mode="reading", passage=None):
                    tell(f"Note: {job.stream} has no .txt or .srt or other text, so is not scored.")
                case AudioWarning(code=code) if self._warn and code not in warned:
                    warned.add(code)
                    tell(f"Warning: {job.stream}, {event.time:.0f} s: {event.message}")
            yield event


class _ProgressBar:
    def __init__(self, files: int) -> None:
        from rich import progress
        from rich.console import Console

        self.display = progress.Progress(
            f"Annotating {counted(files, 'file')}",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )
        self.advance = partial(self.display.advance, self.display.add_task("", total=files))


def deliver(batch: Batch, destination: Destination, processes: int | None) -> bool:
    """Annotate and write everything. True if no file failed."""
    faults, saved = _Faults(destination), None
    in_the_way = destination.on_screen and destination.format != "table" and sys.stdout.isatty()
    bar = _ProgressBar(len(batch.jobs)) if sys.stderr.isatty() and not in_the_way else None
    # In this order, since processes must not be forked while the bar's thread runs.
    with (
        working(batch.jobs, processes, bar.advance if bar else unwatched) as results,
        bar.display if bar else nullcontext(),
    ):
        outcomes = ((j, faults.watch(j, own)) for j, own in zip(batch.jobs, results, strict=True))
        if not destination.on_screen:
            saved = _save(outcomes, destination, destination.out or batch.root)
        elif destination.format == "table":
            _print_table(outcomes, bar)
        elif destination.format == "jsonl":
            _print_events(outcomes)
        else:
            _print_csv(outcomes, destination.format)
    if saved:
        many = f"{len(saved)} files under {destination.out or batch.root}"
        tell(f"Wrote {saved[0] if len(saved) == 1 else many}")
    if faults.failed and len(batch.jobs) > 1:
        tell(f"{faults.failed} of {len(batch.jobs)} files failed.")
    return not faults.failed


def _print_table(outcomes: Outcomes, bar: _ProgressBar | None) -> None:
    from rich.text import Text

    from tonelark_clients.terminal.screen import Screen
    from tonelark_clients.terminal.view import StreamView

    # On the bar's own terminal, lines must go through its console to land above it.
    screen = Screen(bar.display.console if bar and sys.stdout.isatty() else None)
    for number, (job, events) in enumerate(outcomes):
        view = StreamView(job.stream, running_estimate=False)
        for event in events:
            if isinstance(event, StreamStart):
                screen.print([Text()] * (number > 0) + [Text(view.title, "bold underline")])
            screen.print(view.take(event))


def _print_events(outcomes: Outcomes) -> None:
    for _, events in outcomes:
        sys.stdout.buffer.writelines(encode_event(event) + b"\n" for event in events)
        sys.stdout.buffer.flush()


def _print_csv(outcomes: Outcomes, format: str) -> None:
    from tonelark.store.exports import export

    if file := next(export(_recordings(outcomes, format), format), None):
        sys.stdout.buffer.write(file.content.decode("utf-8-sig").encode())
        sys.stdout.buffer.flush()


def _save(outcomes: Outcomes, destination: Destination, folder: Path) -> list[Path]:
    from tonelark.store.exports import export, save

    format = "csv" if destination.format == "table" else destination.format
    return save(export(_recordings(outcomes, format), format), folder, destination.overwrite)


def _recordings(outcomes: Outcomes, format: str) -> Iterator["Recording"]:
    from tonelark.store.exports import Recording

    for job, own in outcomes:
        events = list(own)
        # What was found before a file broke off is kept: the session cannot be repeated.
        found = any(isinstance(event, Token | Sentence) for event in events)
        if found or format == "jsonl" or not isinstance(events[-1], Error):
            yield Recording(job.name, events, audio=job.path, textgrid=job.textgrid)
