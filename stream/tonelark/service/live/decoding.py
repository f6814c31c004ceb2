"""A client's messages in; samples and requests out, in the order in which they were sent."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from tonelark.audio.decode import Decoder, SavedDecoder
from tonelark.errors import TonelarkError
from tonelark.protocol import End, Gap, Mark, Start, parse_request
from tonelark.service.live.inbox import Inbox

_MESSAGES_A_TURN = 64


class MessageDecoder(Decoder):
    def __init__(self, saved: SavedDecoder, inbox: Inbox) -> None:
        super().__init__(saved)
        self.inbox = inbox

    @property
    def busy(self) -> bool:
        return bool(self.inbox.due) or self.has_more

    @property
    def backlog_seconds(self) -> float:
        return self.inbox.due_bytes / self.bytes_per_second

    def bytes_for(self, samples: int) -> int:
        """0 for a container, whose samples have no fixed size."""
        return samples * self.bytes_per_second // self.rate if self.headerless else 0

    def take(self, seconds: float) -> Iterator[NDArray[Any] | Mark | Gap | End]:
        """About this much of the inbox."""
        inbox, room = self.inbox, int(seconds * self.bytes_per_second)
        for _ in range(_MESSAGES_A_TURN):
            request, data = None, b""
            if not self.has_more:
                if isinstance(text := inbox.messages[0], str):
                    request = parse_request(text)
                else:
                    room -= len(data := inbox.take_audio(room))
            last = isinstance(request, End)
            if (request is None or last) and (samples := self.push(data, last=last)) is not None:
                seconds -= len(samples) / self.rate
                yield samples
            if isinstance(request, Start):
                raise TonelarkError("bad_message", "Send one `start` a connection.")
            if request and not self.has_more:  # `end` waits until the codec is empty.
                inbox.take()
                if isinstance(request, Mark | Gap | End):
                    yield request
            if room <= 0 or seconds <= 0 or not self.busy:
                return
