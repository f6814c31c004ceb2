"""What a mode must provide to the analyzer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

from tonelark.events import Annotation
from tonelark.frames import Frames
from tonelark.settings import Settings

Due = tuple[int, Annotation]
"""An annotation, and the index of the frame that decided it.

The analyzer numbers annotations in that order, so that `seq` does not depend on the chunks.
"""


class Annotator(ABC):
    """Turns one stream's frames into annotations, the same ones however the frames are split."""

    state: Any
    """A `msgspec.Struct` with everything that changes. The rest follows from the settings."""
    models: dict[str, str]
    passage: list[str] | None = None
    words: list[list[str]] | None = None
    language: str | None = None
    needs_classic_pitch = False

    @abstractmethod
    def __init__(self, settings: Settings) -> None: ...

    @property
    def awaited(self) -> int:
        """The first frame that can end a token, word or sentence. Analysis may wait for it."""
        return 0

    @abstractmethod
    def step(self, frames: Frames) -> list[Due]:
        """Take the next frames, of which there may be none."""

    @classmethod
    def step_all(cls, annotators: Sequence[Self], frames: Sequence[Frames]) -> list[list[Due]]:
        """Step many streams. A mode overrides this to batch a model across them."""
        return [annotator.step(own) for annotator, own in zip(annotators, frames, strict=True)]

    @abstractmethod
    def mark(self, sentence: int, time: float) -> None:
        """The screen shows `sentence` from `time`, which the frames have not reached yet."""

    def lose(self, time: float) -> None:  # noqa: B027
        """Audio is missing at `time`."""

    @abstractmethod
    def finish(self, seconds: float) -> list[Annotation]:
        """Flush at the end of `seconds` of audio. The last annotation is a summary or an error."""
