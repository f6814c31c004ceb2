"""What every part is given, and how time is measured."""

import os
import platform
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tonelark.learn.scoring import markdown_table


@dataclass(frozen=True)
class Bench:
    corpora: Path
    out: Path
    full: bool = False
    models: tuple[str, ...] = ("default", "paper")
    """The token models to score."""

    @property
    def report(self) -> Path:
        return self.out / "results.md"

    def begin(self) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
        heading = f"# {'Full' if self.full else 'Short'} run"
        self.report.write_text(f"{heading}: {machine}, Python {platform.python_version()}\n\n")

    def table(self, title: str, rows: Sequence[Mapping[str, object]]) -> None:
        text = f"## {title}\n\n{markdown_table(rows)}\n"
        print(text, flush=True)
        with self.report.open("a", encoding="utf-8") as report:
            print(text, file=report)


def cpu_seconds(work: Callable[[], object]) -> float:
    """This process's own, which other programs on the machine hardly change."""
    before = time.process_time()
    work()
    return time.process_time() - before
