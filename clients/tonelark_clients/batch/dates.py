"""When a recording was made."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

_DATED_INSIDE = {".m4a", ".mp4", ".mov", ".3gp", ".webm", ".mka"}
"""Phones and cameras write the time into these, where copying the file does not change it."""


def recorded_at(path: Path, seconds: float | None) -> datetime:
    """The time that the file states, or else its length before it was last written."""
    if path.suffix.lower() in _DATED_INSIDE:
        import av

        with suppress(av.FFmpegError, KeyError, ValueError), path.open("rb") as file:
            # A playlist under a recording's name must not make us open the addresses in it.
            options = {"protocol_whitelist": "none"}
            with av.open(file, "r", options=options, metadata_errors="ignore") as container:
                return datetime.fromisoformat(container.metadata["creation_time"])
    return datetime.fromtimestamp(path.stat().st_mtime, UTC) - timedelta(seconds=seconds or 0)
