"""What a stream has to send, kept until the service can no longer lose it."""

from collections import deque

from tonelark.errors import TonelarkError

Item = bytes | str
"""Audio, or a text message."""


class SendBuffer:
    """Each item has a position: the number of audio bytes before it."""

    def __init__(self) -> None:
        self._unsent: deque[tuple[int, Item]] = deque()
        self._sent: deque[tuple[int, Item]] = deque()
        self._position = 0
        self.size = 0

    def add(self, item: Item) -> None:
        self._unsent.append((self._position, item))
        self._position += len(item) if isinstance(item, bytes) else 0
        self.size += len(item)

    def take(self) -> Item | None:
        """The next item to send, if there is one."""
        if not self._unsent:
            return None
        self._sent.append(self._unsent.popleft())
        return self._sent[-1][1]

    def acknowledge(self, received: int) -> None:
        """Let go of all before that byte. A message right at it may not have arrived yet."""
        while self._sent and self._sent[0][0] < received:
            position, item = self._sent.popleft()
            self.size -= len(item)
            if isinstance(item, bytes) and (rest := item[received - position :]):
                self._sent.appendleft((received, rest))
                self.size += len(rest)

    def rewind(self, received: int) -> None:
        """Send everything again from that byte."""
        # The service may have more than was sent since the last rewind.
        while self._unsent and self._unsent[0][0] < received:
            self.take()
        self.acknowledge(received)
        self._unsent.extendleft(reversed(self._sent))
        self._sent.clear()
        if received != (self._unsent[0][0] if self._unsent else self._position):
            raise TonelarkError(
                "cannot_resume", "The service has lost this stream. Start a new one."
            )
