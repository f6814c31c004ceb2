import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pytest

from support.broker import free_port
from support.service import certificate
from tonelark import Analyzer, TonelarkError
from tonelark.events import Summary
from tonelark.synthesis import reading, token_session
from tonelark_clients.client import Stream, Viewer
from tonelark_clients.client import stream as stream_module

SESSION = token_session(["yi1", "e2", "wu3", "ma4"])
SAMPLES = np.frombuffer(SESSION.pcm, "<i2")


class Cable:
    """A way to the service that can be cut, or that breaks by itself after so many bytes."""

    def __init__(self, service_url):
        self.plugged, self.lasts, self.connections = True, float("inf"), 0
        self._port, self._writers = urlsplit(service_url).port, set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._carry, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self.cut()
        self._server.close()

    def cut(self):
        while self._writers:
            self._writers.pop().transport.abort()

    async def _carry(self, from_client, to_client):
        self.connections += 1
        from_service, to_service = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers |= {to_client, to_service}
        if not self.plugged:
            self.cut()
        lasts = self.lasts * self.connections
        await asyncio.gather(
            self._relay(from_client, to_service, lasts), self._relay(from_service, to_client, 1e12)
        )

    async def _relay(self, reader, writer, lasts):
        with suppress(OSError):
            while (data := await reader.read(4096)) and (lasts := lasts - len(data)) > 0:
                writer.write(data)
                await writer.drain()
        writer.close()


def offline(stream, **settings):
    analyzer = Analyzer(stream=stream.id, **settings)
    return (analyzer.push(SAMPLES) + analyzer.finish())[1:]


async def collect(events):
    return [event async for event in events]


async def test_bytes_and_arrays_give_what_the_analyzer_gives(service):
    async with Stream(service.url, vowels=["i", "e", "u"]) as stream:
        await stream.send(SESSION.pcm[:20_000])
        await stream.send(SAMPLES[10_000:30_000])
        await stream.send(SAMPLES[30_000:] / 2**15)
        await stream.end()
        assert (await collect(stream))[1:] == offline(stream, vowels=["i", "e", "u"])


async def test_broken_connections_change_nothing(service):
    async with Cable(service.url) as cable:
        cable.lasts = 45_000
        async with Stream(cable.url) as stream:
            await stream.send(SAMPLES)
            await stream.end()
            assert (await collect(stream))[1:] == offline(stream)
    assert cable.connections > 2


async def test_marks_keep_their_places_through_broken_connections(service):
    text = ["The cat sat down.", "It was warm.", "The sun was out."]
    speech = reading(text)
    starts = [round(sentence.start - 0.3, 1) for sentence in speech.sentences]
    _, *screens = np.split(speech.samples, [round(start * 16_000) for start in starts])
    async with Cable(service.url) as cable:
        cable.lasts = 45_000
        async with Stream(cable.url, mode="reading", text=text) as stream:
            await stream.send(speech.samples[: round(starts[0] * 16_000)])
            for index, screen in enumerate(screens):
                await stream.mark(index)
                await stream.send(screen)
            await stream.end()
            events = await collect(stream)
    assert [event.start for event in events if event.type == "sentence"] == pytest.approx(starts)


async def test_a_stream_outlives_a_killed_service(serve):
    process = await asyncio.to_thread(serve)
    async with Stream(process.url) as stream:
        await stream.send(SAMPLES[:40_000])
        events = []
        async for event in stream:
            events.append(event)
            if event.type == "token" and event.index == 0:
                process.kill()
                await stream.send(SAMPLES[40_000:])
                await stream.end()
                await asyncio.to_thread(process.start)
    assert events[1:] == offline(stream)


async def test_send_waits_while_the_buffer_is_full_and_then_goes_on(service, monkeypatch):
    monkeypatch.setattr(stream_module, "BUFFER_BYTES", 100_000)
    async with Cable(service.url) as cable, Stream(cable.url, keep_audio=True) as stream:
        cable.plugged = False
        cable.cut()
        sending = asyncio.create_task(stream.send(SAMPLES))
        assert not (await asyncio.wait([sending], timeout=0.3))[0]
        cable.plugged = True
        await sending
        await stream.end()
        assert (await collect(stream))[1:] == offline(stream)


async def test_a_service_that_stays_away_is_given_up_on(service):
    async with Cable(service.url) as cable, Stream(cable.url, patience=0.2) as stream:
        cable.plugged = False
        cable.cut()
        with pytest.raises(TonelarkError, match="Cannot reach"):
            await collect(stream)


async def test_events_that_nobody_reads_end_in_an_error_and_not_a_hang(service, monkeypatch):
    monkeypatch.setattr(stream_module, "MAX_UNREAD_EVENTS", 2)
    monkeypatch.setattr(stream_module, "BUFFER_BYTES", 100_000)
    async with Stream(service.url) as stream:
        with pytest.raises(TonelarkError, match="unread events"):
            await stream.send(np.tile(SAMPLES, 3))


async def test_leaving_the_block_ends_the_stream_and_a_viewer_sees_it_whole(service):
    async with Stream(service.url) as stream:
        await stream.send(SAMPLES)
    seen = []
    async with Viewer(service.url, history=60) as viewer:
        async for event in viewer:
            seen.append(event)
            if isinstance(event, Summary):
                break
    assert seen[1:] == offline(stream)


async def test_a_viewer_catches_up_on_what_happened_while_it_was_away(service):
    seen = []
    async with Cable(service.url) as cable, Viewer(cable.url, history=0) as viewer:
        async with Stream(service.url) as first:
            await first.send(SAMPLES[:40_000])
            seen.append(await anext(aiter(viewer)))
            cable.cut()
            await first.send(SAMPLES[40_000:])
        async with Stream(service.url) as second:
            await second.send(SAMPLES)
        async for event in viewer:
            seen.append(event)
            if sum(isinstance(each, Summary) for each in seen) == 2:
                break
    for stream in (first, second):
        assert [event for event in seen if event.stream == stream.id][1:] == offline(stream)
    assert cable.connections == 2


async def test_a_failed_stream_gives_its_error_event_and_then_raises(service):
    events = []
    async with Stream(service.url, encoding="f32le") as stream:
        await stream.send(np.full(1600, np.nan, "<f4").tobytes())
        with pytest.raises(TonelarkError, match="NaN"):
            async for event in stream:
                events.append(event.type)
    assert events == ["stream_start", "error"]


async def test_a_source_that_fails_has_its_audio_annotated_before_the_error(service):
    async def source():
        yield SAMPLES
        raise OSError("the disk is gone")

    events = []
    async with Stream(service.url) as stream:
        stream.feed(source())
        with pytest.raises(OSError, match="disk is gone"):
            async for event in stream:
                events.append(event)
    assert events[1:] == offline(stream)


async def test_a_key_is_needed_once_the_service_has_one(start_service, tonelark, tmp_path):
    made = tonelark("keys", "create", "lab", "--can", "admin", "--data", tmp_path)
    service = await start_service(data=tmp_path)
    for client in (Stream, Viewer):
        with pytest.raises(TonelarkError) as refusal:
            async with client(service.url, "wrong") as opened:
                await collect(opened)
        assert refusal.value.code == "unauthorized"
    async with Stream(service.url, made.out) as stream:
        assert stream.id


async def test_tls_trusts_only_the_certificate_that_it_is_given(start_service, tmp_path):
    cert, key = certificate(tmp_path)
    service = await start_service(tls_cert=cert, tls_key=key)
    with pytest.raises(TonelarkError, match="not trusted"):
        await Stream(service.url).__aenter__()
    async with Stream(service.url, ca_file=cert) as stream:
        assert stream.id


async def test_an_address_with_no_service_fails_at_once():
    with pytest.raises(TonelarkError, match="nothing is listening"):
        await Stream(f"127.0.0.1:{free_port()}").__aenter__()


@pytest.mark.parametrize("url", ["ftp://a", "http://", "http://a:b", "http://a/?key=x", "me:x@a"])
def test_a_malformed_address_or_one_with_a_secret_is_refused(url):
    with pytest.raises(TonelarkError, match="address like"):
        Stream(url)


def test_a_mistyped_field_names_the_nearest():
    with pytest.raises(TonelarkError, match="'vowels'"):
        Stream(vowel=["a"])
