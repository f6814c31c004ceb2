import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark_clients.client.outbox import Outbox


def drain(outbox):
    return list(iter(outbox.take, None))


def test_a_rewind_sends_again_from_inside_a_chunk_with_the_marks_in_place():
    outbox = Outbox()
    for item in (b"abcd", "first", b"efgh", "second", b"ij"):
        outbox.add(item)
    drain(outbox)
    outbox.rewind(4)
    assert drain(outbox) == ["first", b"efgh", "second", b"ij"]
    outbox.rewind(6)
    assert drain(outbox) == [b"gh", "second", b"ij"]


def test_a_service_that_asks_for_what_it_acknowledged_is_an_error():
    outbox = Outbox()
    outbox.add(b"abcd")
    drain(outbox)
    outbox.acknowledge(3)
    with pytest.raises(TonelarkError, match="lost this stream"):
        outbox.rewind(2)


@settings(max_examples=100)
@given(st.lists(st.binary(min_size=1, max_size=9), max_size=12), st.data())
def test_the_service_gets_every_byte_once_however_the_connection_breaks(chunks, data):
    outbox, arrived, safe = Outbox(), b"", 0
    for chunk in chunks:
        outbox.add(chunk)
        for _ in range(data.draw(st.integers(0, 2))):
            arrived += outbox.take() or b""
        safe = data.draw(st.integers(safe, len(arrived)))
        if data.draw(st.booleans()):
            outbox.acknowledge(safe)
        else:
            outbox.rewind(safe)
            arrived = arrived[:safe]
    assert arrived + b"".join(drain(outbox)) == b"".join(chunks)
    assert outbox.size == sum(map(len, chunks)) - safe
