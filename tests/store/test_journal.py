import io
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from support.stored import noise, numbered, opening, put, token, token_events
from tonelark.events import Error, encode_event
from tonelark.store import audio, journal, recorders
from tonelark.store.journal import Opening, Write
from tonelark.store.schema import now
from tonelark.store.streams import STREAMS
from tonelark.store.studies import SPEAKERS, STUDIES, Study


def begin(store, **fields):
    [first] = numbered([opening()])
    journal.write(store, [Write(first.stream, opening=Opening(), events=[first], **fields)])
    return first.stream


def test_a_batch_written_twice_is_stored_once(store):
    events, samples = numbered(token_events()), noise()
    stream = events[0].stream
    batch = [Write(stream, 0, Opening(keep_audio=True), events, [(0, samples)], received=96_000)]
    assert journal.write(store, batch) == journal.write(store, batch) == {}
    assert journal.events(store, stream) == [encode_event(event) for event in events]
    assert np.array_equal(audio.KeptAudio(store, stream).samples(0, 10**6), samples)
    head = journal.head(store, stream)
    assert (head.state, head.seq, head.received) == ("ended", 5, 96_000)


def test_events_are_read_after_a_seq(store):
    stream = put(store, token_events())
    assert [json.loads(body)["seq"] for body in journal.events(store, stream, 2, 2)] == [3, 4]


def test_a_claim_hands_over_the_checkpoint_and_fences_off_the_old_owner(store):
    stream, other = begin(store, checkpoint=b"old"), begin(store)
    journal.write(store, [Write(stream, checkpoint=b"new", received=7)])
    head, checkpoint = journal.claim(store, stream)
    assert (checkpoint, head.received) == (b"new", 7)
    late = [Write(stream, checkpoint=b"stale", received=9), Write(other, received=3)]
    assert journal.write(store, late) == {stream: "claimed"}
    assert (journal.head(store, stream).received, journal.head(store, other).received) == (7, 3)
    assert journal.write(store, [Write(stream, head.epoch)]) == {}


def test_one_of_several_workers_wins_an_abandoned_stream(store):
    stream = begin(store)
    with ThreadPoolExecutor(4) as workers:
        claims = list(workers.map(lambda _: journal.claim(store, stream, epoch=0), range(4)))
    assert sum(claim is not None for claim in claims) == 1


def test_only_unfinished_websocket_streams_are_abandoned(store):
    unfinished = begin(store)
    put(store, token_events())
    journal.ingest(store, [("desk", event) for event in numbered([opening()])])
    assert journal.abandoned(store, 600) == []
    assert [head.id for head in journal.abandoned(store, 0)] == [unfinished]


def test_active_streams_are_the_live_ones_and_those_that_just_ended(store):
    quiet = begin(store)
    put(store, token_events())
    since = now()
    ended = put(store, token_events())
    assert {head.id for head in journal.active(store, since)} == {quiet, ended}
    assert [head.id for head in journal.active(store, since, changed=True)] == [ended]


def test_an_error_ends_a_stream_and_drops_its_checkpoint(store):
    stream = begin(store, checkpoint=b"state")
    error = Error(stream=stream, seq=2, code="bad_audio", message="")
    journal.write(store, [Write(stream, events=[error])])
    head, checkpoint = journal.claim(store, stream)
    assert (head.state, checkpoint) == ("failed", None)


def test_audio_is_not_kept_unless_asked_for(store):
    stream = begin(store, audio=[(0, noise())])
    assert STREAMS.get(store, stream).audio_seconds is None


def test_a_nul_in_a_name_does_not_fail_the_batch(store):
    stream = put(store, token_events("A\0B", device="\0"), title="\0")
    assert STREAMS.get(store, stream).speaker == "A\N{REPLACEMENT CHARACTER}B"


def test_names_that_look_the_same_are_one_speaker(store):
    for name in ("Zoe\u0308 Li", " Zoë  Li"):
        put(store, token_events(name))
    assert [speaker.name for speaker in SPEAKERS.some(store)] == ["Zoë Li"]


def test_a_recorders_events_land_once_in_any_order_in_its_class(store):
    study = STUDIES.add(store, Study(name="3B"))
    recorders.assign(store, "pi", study.id)
    events = numbered(token_events(started_at=now() - timedelta(days=2)))
    for some in (events[3:], events[1:], events):
        journal.ingest(store, [("pi", event) for event in some])
    [stream] = STREAMS.some(store)
    assert journal.events(store, stream.id) == [encode_event(event) for event in events]
    assert (stream.study, stream.speaker, stream.device) == (study.id, "Asha", "pi")
    assert (stream.state, stream.totals["tokens"]) == ("ended", 3)


def test_events_sent_again_do_not_undo_a_renaming(store):
    arrivals = [("pi", event) for event in numbered(token_events("Ahsa"))]
    journal.ingest(store, arrivals)
    SPEAKERS.change(store, SPEAKERS.some(store)[0].id, {"name": "Asha"})
    journal.ingest(store, arrivals)
    assert [speaker.name for speaker in SPEAKERS.some(store)] == ["Asha"]


def test_a_recorder_cannot_write_into_a_stream_that_is_not_its_own(store):
    from_socket, [recorded] = begin(store), numbered([opening()])
    journal.ingest(store, [("pi", recorded)])
    for device, stream in (("desk", from_socket), ("other", recorded.stream)):
        journal.ingest(store, [(device, numbered([opening(), token(0)], stream)[1])])
        assert len(journal.events(store, stream)) == 1


def test_a_recorders_senseless_event_does_not_hold_up_the_rest(store):
    good, huge, unnamed = numbered([opening(), token(0), token(1)])
    huge.seq, unnamed.stream = 2**70, ""
    journal.ingest(store, [("pi", huge), ("pi", unnamed), ("pi", good)])
    assert [stream.seq for stream in STREAMS.some(store)] == [1]


@pytest.mark.parametrize("dtype", ["int16", "int32", "float32"])
def test_kept_audio_is_a_wav_file_of_the_very_same_samples(sqlite_store, dtype):
    samples = noise(0.5, 44_100, 2, dtype)
    stream = put(sqlite_store, token_events(), samples, rate=44_100)
    read, rate = soundfile.read(audio.KeptAudio(sqlite_store, stream), dtype=dtype)
    assert rate == 44_100
    assert np.array_equal(read, samples)


@given(
    pieces=st.lists(st.tuples(st.integers(0, 50), st.integers(1, 300)), min_size=1, max_size=6),
    span=st.tuples(st.integers(0, 3000), st.integers(0, 3000)),
)
def test_any_bytes_of_audio_are_the_same_however_it_was_sent_and_resent(sqlite_store, pieces, span):
    samples, stream, sent = noise(0.2, channels=2), uuid.uuid4().hex, 0
    for overlap, length in pieces:
        first, sent = max(0, sent - overlap), sent + length
        write = Write(stream, 0, Opening(keep_audio=True), audio=[(first, samples[first:sent])])
        journal.write(sqlite_store, [write])
    soundfile.write(expected := io.BytesIO(), samples[:sent], 16_000, format="WAV")
    start, stop = sorted(span)
    kept = audio.KeptAudio(sqlite_store, stream)
    assert kept.bytes_between(start, stop) == expected.getvalue()[start:stop]
