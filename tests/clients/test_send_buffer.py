import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark_clients.client.send_buffer import SendBuffer


def drain(buffer):
    return list(iter(buffer.take, None))


def test_a_rewind_sends_again_from_inside_a_chunk_with_the_marks_in_place():
    buffer = SendBuffer()
    for item in (b"abcd", "first", b"efgh", "second", b"ij"):
        buffer.add(item)
    drain(buffer)
    buffer.rewind(4)
    assert drain(buffer) == ["first", b"efgh", "second", b"ij"]
    buffer.rewind(6)
    assert drain(buffer) == [b"gh", "second", b"ij"]


def test_a_service_that_asks_for_what_it_acknowledged_is_an_error():
    buffer = SendBuffer()
    buffer.add(b"abcd")
    drain(buffer)
    buffer.acknowledge(3)
    with pytest.raises(TonelarkError, match="lost this stream"):
        buffer.rewind(2)


@settings(max_examples=100)
@given(st.lists(st.binary(min_size=1, max_size=9), max_size=12), st.data())
def test_the_service_gets_every_byte_once_however_the_connection_breaks(chunks, data):
    buffer, arrived, safe = SendBuffer(), b"", 0
    for chunk in chunks:
        buffer.add(chunk)
        for _ in range(data.draw(st.integers(0, 2))):
            arrived += buffer.take() or b""
        safe = data.draw(st.integers(safe, len(arrived)))
        if data.draw(st.booleans()):
            buffer.acknowledge(safe)
        else:
            buffer.rewind(safe)
            arrived = arrived[:safe]
    assert arrived + b"".join(drain(buffer)) == b"".join(chunks)
    assert buffer.size == sum(map(len, chunks)) - safe
