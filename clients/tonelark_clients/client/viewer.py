"""Follows other clients' streams, as a dashboard does."""

import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from math import ceil, inf
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

from websockets.exceptions import ConnectionClosed

from tonelark.events import Annotation, Error
from tonelark.protocol import View, decode_view
from tonelark_clients.client.connection import DEFAULT_URL, Endpoint, Interrupted, Retries

_BEHIND_SECONDS = 300
"""How far behind a viewer may be, on a slow or dead connection, before it finds out."""
_REMEMBERED = 10_000
_NAMED_IN_URL = 100
"""Proxies limit a URL's length. Other streams are replayed whole, and sifted here."""


class Viewer:
    """Gives the annotations of every stream that a key may see, and catches up after a break.

        async with Viewer(url, key) as viewer:
            async for event in viewer:
                print(event)

    `history` first replays the live streams, and those that ended in that many seconds.
    `filters` are the query of /v1/events: `study`, `stream`, `device`, `frames` and `presence`.
    """

    def __init__(
        self,
        url: str = DEFAULT_URL,
        key: str | None = None,
        *,
        ca_file: Path | None = None,
        patience: float = inf,
        history: int | None = None,
        **filters: str | bool,
    ) -> None:
        self._endpoint = Endpoint(url, key, ca_file)
        self._retries = Retries(patience)
        self._query = {
            name: 1 if value is True else value for name, value in filters.items() if value
        }
        self._history = history
        self._seqs: dict[str, int] = {}
        self._connection = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._whole_until = time.monotonic() - (self._history or 0)
        await self._connect(self._history)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._connection.aclose()

    async def __aiter__(self) -> AsyncIterator[View]:
        while True:
            said = None
            try:
                if not self._retries.working:
                    await self._connect(ceil(time.monotonic() - self._whole_until))
                while True:
                    event = decode_view(await self._socket.recv())
                    if isinstance(event, Error) and not event.seq:
                        said = event
                    elif not isinstance(event, Annotation) or self._is_new(event):
                        yield event
            except ConnectionClosed as closing:
                failure = self._endpoint.closed(closing, said)
                if not isinstance(failure, Interrupted):
                    raise failure from None
                if (behind := time.monotonic() - _BEHIND_SECONDS) > self._connected_at:
                    self._whole_until = behind
                await self._retries.wait(failure)
            except Interrupted as failure:
                await self._retries.wait(failure)

    async def _connect(self, history: int | None) -> None:
        await self._connection.aclose()
        after = [f"{stream}:{seq}" for stream, seq in self._seqs.items()][-_NAMED_IN_URL:]
        replay = {} if history is None else {"history": history, "after": after}
        path = f"/v1/events?{urlencode(self._query | replay, doseq=True)}"
        self._socket = await self._connection.enter_async_context(self._endpoint.connect(path))
        self._retries.working, self._connected_at = True, time.monotonic()

    def _is_new(self, event: Annotation) -> bool:
        seen = self._seqs.pop(event.stream, 0)
        self._seqs[event.stream] = max(seen, event.seq)
        if len(self._seqs) > _REMEMBERED:
            del self._seqs[next(iter(self._seqs))]
        return event.seq > seen
