"""A stream's messages, on their way from the socket to the decoder."""

from collections import deque
from collections.abc import Iterable

from tonelark.protocol import MAX_MESSAGE_BYTES, check_size


class Inbox:
    def __init__(self) -> None:
        self.size = 0
        self.heard_at = 0.0
        """When the newest of them arrived."""
        self._messages: deque[bytes | str] = deque()

    def __bool__(self) -> bool:
        return bool(self._messages)

    def extend(self, messages: Iterable[bytes | str], heard_at: float = 0) -> None:
        for message in messages:
            self._messages.append(message)
            self.size += len(message)
        self.heard_at = heard_at

    @property
    def next_text(self) -> str | None:
        first = self._messages[0]
        return first if isinstance(first, str) else None

    def drop_next(self) -> None:
        self.size -= len(self._messages.popleft())

    def take_audio(self, most: int) -> bytes:
        """Join the audio up to the next text. A message over the limit raises in its turn."""
        messages, pieces = self._messages, list[bytes]()
        while most > 0 and messages and isinstance(message := messages[0], bytes):
            if len(message) > MAX_MESSAGE_BYTES:
                if pieces:
                    break
                check_size(message)
            if len(message) > most:
                message, messages[0] = message[:most], message[most:]
            else:
                messages.popleft()
            pieces.append(message)
            most -= len(message)
        audio = b"".join(pieces)
        self.size -= len(audio)
        return audio
