"""What a tablet is sent: where its reader has got to, and nothing of how well they read."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

_WHOLE = {
    *("ready", "ack", "stream_start", "speech_start", "speech_end", "syllable", "pause"),
    *("warning", "error"),
}
_SHOWN = {"type", "stream", "seq", "index", "time", "start", "end", "seconds", "clock", "ending"}


def without_scores(payloads: Iterable[bytes]) -> Iterator[bytes]:
    for payload in payloads:
        event = msgspec.json.decode(payload, type=dict[str, Any])
        if event["type"] in _WHOLE:
            yield payload
        elif event.get("label") != "missed":  # Such a word would move the reader's place on.
            yield msgspec.json.encode({name: event[name] for name in event if name in _SHOWN})
