"""What was done to an analyzer since its checkpoint. A batch that fails spoils all of its own."""

from collections.abc import Callable

from tonelark.analyzer import Analyzer, advance
from tonelark.events import Annotation, Message

Change = Callable[[Analyzer], list[Message] | None]


class Replay:
    def __init__(self, checkpoint: bytes) -> None:
        self.checkpoint, self.changes = checkpoint, list[Change]()

    def run(self) -> tuple[Analyzer, list[Message]]:
        """A new analyzer that has got as far, and the annotations that it found on the way."""
        analyzer = Analyzer.restore(self.checkpoint)
        events = [event for change in self.changes for event in change(analyzer) or ()]
        events += advance([analyzer])[0]
        return analyzer, [event for event in events if isinstance(event, Annotation)]
