"""Tonelark's topics, and a connection to the broker that mends itself."""

import asyncio
import logging
import random
import re
import socket
import ssl
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeGuard
from urllib.parse import quote, unquote, urlsplit

import aiomqtt
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from tonelark.errors import TonelarkError
from tonelark.events import Annotation, Message, Syllable

log = logging.getLogger(__name__)

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_KEEPALIVE_SECONDS = 20
_FIRST_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 5.0
_MAX_INCOMING = 10_000
_STEADY_SECONDS = 5
_CLOSED = "it closed the connection. If it is still up, check its access list"
_REFUSED = "it refuses one of our topics, so check its access list"
# Separators and wildcards, the service's own prefix, and what brokers refuse as not being text.
_NOT_IN_TOPICS = re.compile(
    r"^_|[/+#%\x00-\x1f\x7f-\x9f\ufdd0-\ufdef"
    + "".join(chr(plane | 0xFFFE) + chr(plane | 0xFFFF) for plane in range(0, 0x110000, 0x10000))
    + "]"
)


def topic(device: str, *levels: str) -> str:
    """A device's topic. Characters that would change its meaning are percent-encoded."""
    name = _NOT_IN_TOPICS.sub(lambda found: quote(found[0], safe="").replace("_", "%5F"), device)
    return "/".join(("tonelark", name, *levels))


def device_of(device_topic: str) -> str:
    return unquote(device_topic.split("/")[1])


def is_published(message: Message) -> TypeGuard[Annotation]:
    """Syllables, at several a second, would flood small subscribers."""
    return isinstance(message, Annotation) and not isinstance(message, Syllable)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int = _PORTS["mqtt"]
    tls: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    """The certificate authority to trust, in place of the system's."""

    @classmethod
    def parse(cls, url: str, ca_file: Path | None = None) -> Self:
        # The message leaves the URL out, since it may hold a password.
        malformed = TonelarkError(
            "bad_settings",
            "Give the broker as mqtt://HOST:PORT or mqtts://USER:PASSWORD@HOST:PORT.",
        )
        try:
            parts = urlsplit(url.strip())
            port = parts.port or _PORTS[parts.scheme]
        except (ValueError, KeyError):
            raise malformed from None
        if parts.scheme not in _PORTS or not parts.hostname:
            raise malformed
        tls = parts.scheme == "mqtts"
        if ca_file and not tls:
            raise TonelarkError("bad_settings", "A CA file needs TLS: begin the URL with mqtts://.")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        broker = cls(parts.hostname, port, tls, username, password, ca_file)
        broker.tls_context()
        return broker

    def tls_context(self) -> ssl.SSLContext | None:
        try:
            return ssl.create_default_context(cafile=self.ca_file) if self.tls else None
        except OSError as error:
            raise TonelarkError(
                "bad_settings", f"Cannot read a PEM certificate from {self.ca_file}: {error}."
            ) from None

    def __str__(self) -> str:
        return f"{'mqtts' if self.tls else 'mqtt'}://{self.host}:{self.port}"


async def stay_connected(
    broker: Broker,
    status_topic: str,
    *,
    topics: Sequence[str],
    receive: Callable[[aiomqtt.Message], Awaitable[None]],
    send: Callable[[aiomqtt.Client], Coroutine[Any, Any, None]],
) -> None:
    """Hold a connection until cancelled, with `online` or `offline` retained on `status_topic`.

    `send` starts anew on each connection, and is cancelled when that drops.
    """
    tls_context = broker.tls_context()
    delay, last_cause = _FIRST_RETRY_SECONDS, ""
    while True:
        began = time.monotonic()
        try:
            async with _client(broker, tls_context, status_topic) as client:
                try:
                    options = SubscribeOptions(qos=1, noLocal=True)
                    granted = await client.subscribe([(each, options) for each in topics])
                    if any(isinstance(code, ReasonCode) and code.is_failure for code in granted):
                        raise aiomqtt.MqttError(_REFUSED)
                    await client.publish(status_topic, "online", qos=1, retain=True)
                    _raise_if_cancelled()
                    log.info("Connected to the broker at %s.", broker)
                    async with asyncio.TaskGroup() as tasks:
                        tasks.create_task(send(client))
                        async for message in client.messages:
                            await receive(message)
                finally:
                    # A broker publishes no will for a client that says goodbye.
                    with suppress(aiomqtt.MqttError):
                        await client.publish(status_topic, "offline", 1, retain=True, timeout=1)
        except* aiomqtt.MqttError as errors:
            if time.monotonic() - began > _STEADY_SECONDS:
                delay = _FIRST_RETRY_SECONDS
            cause = _CLOSED if errors.exceptions[0].__cause__ else str(errors.exceptions[0])
            if delay == _FIRST_RETRY_SECONDS or cause != last_cause:
                log.warning("Cannot use the broker at %s: %s. Still trying.", broker, cause)
            last_cause = cause
        _raise_if_cancelled()
        await asyncio.sleep(delay * random.uniform(0.5, 1))
        delay = min(2 * delay, _LONGEST_RETRY_SECONDS)


async def publish_all(
    client: aiomqtt.Client,
    messages: Iterable[tuple[str, bytes]],
    properties: Properties | None = None,
) -> None:
    """Publish in order at QoS 1, and return when the broker has accepted them all."""
    await asyncio.gather(*(client.publish(*each, 1, properties=properties) for each in messages))


class _Client(aiomqtt.Client):
    """aiomqtt takes a broker's refusal of a message for its acceptance, which would lose it."""

    _refused = False

    async def publish(self, *arguments: Any, **options: Any) -> None:
        await super().publish(*arguments, **options)
        if self._refused:
            raise aiomqtt.MqttError(_REFUSED)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Properties
    ) -> None:
        self._refused |= reason_code.is_failure
        super()._on_publish(client, userdata, mid, reason_code, properties)


def _client(broker: Broker, tls: ssl.SSLContext | None, status_topic: str) -> aiomqtt.Client:
    client = _Client(
        broker.host,
        broker.port,
        username=broker.username,
        password=broker.password,
        tls_context=tls,
        protocol=aiomqtt.ProtocolVersion.V5,
        # Under one name a new connection replaces a dead one, whose will would else come later.
        identifier=status_topic.removesuffix("/status"),
        will=aiomqtt.Will(status_topic, "offline", qos=1, retain=True),
        keepalive=_KEEPALIVE_SECONDS,
        max_queued_incoming_messages=_MAX_INCOMING,
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )
    client.pending_calls_threshold = _MAX_INCOMING
    return client


def _raise_if_cancelled() -> None:
    """Before Python 3.12, aiomqtt's waits lose a cancellation that comes with their answer."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
