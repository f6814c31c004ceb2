"""Sends what has been stored to a stream's client, to viewers and to MQTT."""

import logging
from dataclasses import dataclass

from tonelark.errors import TonelarkError
from tonelark.events import Annotation, Message, Summary, encode_event
from tonelark.protocol import Close, StreamState
from tonelark.service.live.bridge import Bridge
from tonelark.service.live.connection import Connection
from tonelark.service.live.viewers import StreamStatus, Viewers
from tonelark.service.metrics import Metrics

log = logging.getLogger(__name__)

_OUTCOMES = {Close.DONE: "ended", Close.REFUSED: "failed"}


@dataclass
class Delivery:
    viewers: Viewers
    bridge: Bridge | None
    metrics: Metrics

    def send(self, connection: Connection, messages: list[Message]) -> None:
        stream, payloads = connection.stream, list(map(encode_event, messages))
        if connection.socket:
            connection.socket.send_all(payloads)
        left = stream.leaving and not stream.busy
        state: StreamState = "ended" if stream.ended else "interrupted" if left else "live"
        device = stream.analyzer.settings.device
        status = StreamStatus(stream.id, stream.study, device, stream.pending.seq, state)
        self.metrics.events.inc(sum(isinstance(each, Annotation) for each in messages))
        self.viewers.deliver(status, encoded := list(zip(messages, payloads, strict=True)))
        if self.bridge:
            self.bridge.deliver(status, encoded)
        if stream.ended:
            well = isinstance(messages[-1], Summary)
            self.close(connection, Close.DONE if well else Close.REFUSED, None)
        elif left and connection.closing:
            self.close(connection, *connection.closing)

    def close(self, connection: Connection, code: Close, error: TonelarkError | None) -> None:
        stream = connection.stream
        if connection.socket:
            connection.socket.close(code, error, stream.id)
        stream.decoder.close()
        connection.closed.set()
        outcome = error.code if error else _OUTCOMES.get(code, "interrupted")
        self.metrics.closed.labels(outcome).inc()
        facts = {"stream": stream.id, "outcome": outcome, "seconds": stream.analyzer.seconds}
        log.info("A stream closed.", extra=facts)
