"""Real-time speech annotation: samples in, events out."""

from typing import TYPE_CHECKING, Any

from tonelark.errors import TonelarkError

if TYPE_CHECKING:
    from tonelark.analyzer import Analyzer

__all__ = ["Analyzer", "TonelarkError"]


def __getattr__(name: str) -> Any:
    # Late, so that `tonelark --help` and thin clients do not load NumPy and the models.
    if name == "Analyzer":
        from tonelark.analyzer import Analyzer

        return Analyzer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
