"""The one queue between a client's socket and its decoder.

The event loop adds at the back while the analysis thread takes from the front. The thread sees
only what was there at `begin_turn`, which is called while it rests, so they need no lock.
"""

from collections import deque

from tonelark.protocol import MAX_MESSAGE_BYTES, check_size

_FULL_BYTES = 2**18
_BYTES_A_MESSAGE = 64
"""What holding a message costs, so that empty ones fill the inbox too."""


class Inbox:
    def __init__(self) -> None:
        self.messages: deque[bytes | str] = deque()
        self.due = self.due_bytes = 0
        """The messages that the decoder may take, and their size."""
        self.heard_at = 0.0
        """When the last of those arrived."""
        self._new_bytes, self._new_text, self._new_at, self.full = 0, False, 0.0, False

    def add(self, message: bytes | str, now: float = 0) -> None:
        self.messages.append(message)
        self._new_bytes += len(message) + _BYTES_A_MESSAGE
        self._new_text |= isinstance(message, str)
        self._new_at, self.full = now, self._new_bytes >= _FULL_BYTES

    def has_new(self, audio_bytes: int = 1) -> bool:
        """Whether about this much audio has arrived, or a text, or all that there is room for."""
        return self._new_text or self._new_bytes >= min(audio_bytes, _FULL_BYTES)

    def begin_turn(self) -> None:
        self.due_bytes += self._new_bytes - _BYTES_A_MESSAGE * (len(self.messages) - self.due)
        self.due, self.heard_at = len(self.messages), self._new_at
        self._new_bytes, self._new_text, self.full = 0, False, False

    def take(self) -> bytes | str:
        self.due -= 1
        self.due_bytes -= len(self.messages[0])
        return self.messages.popleft()

    def take_audio(self, most: int) -> bytes:
        """Join the audio up to the next text. A message over the limit raises in its turn."""
        messages, pieces = self.messages, list[bytes]()
        while most > 0 and self.due and isinstance(message := messages[0], bytes):
            if len(message) > MAX_MESSAGE_BYTES:
                if pieces:
                    break
                check_size(message)
            if len(message) > most:
                message, messages[0] = message[:most], message[most:]
            else:
                messages.popleft()
                self.due -= 1
            pieces.append(message)
            most -= len(message)
        self.due_bytes -= len(audio := b"".join(pieces))
        return audio
