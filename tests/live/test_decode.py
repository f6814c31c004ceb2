import io
import struct
import threading
from functools import cache
from itertools import pairwise

import av
import msgspec
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from support.service import encoded
from tonelark.audio.decode import Decoder, SavedDecoder
from tonelark.audio.pace import Pace
from tonelark.audio.samples import as_samples
from tonelark.errors import TonelarkError

TIME = np.arange(5 * 16_000 + 1) / 16_000
VOICE = np.sin(2 * np.pi * 200 * TIME**1.1) * (np.sin(5 * TIME) > 0) * 9000
SAMPLES = (VOICE[:, None] + np.random.default_rng(0).normal(0, 90, (len(TIME), 2))).astype("<i2")
MONO = SAMPLES[:, :1].copy()
PLACES = st.lists(st.floats(0, 1), max_size=8)


def written(samples, form="WAV", subtype="PCM_16", rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=form)
    return file.getvalue()


def read(data):
    return soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0]


@cache
def compressed(name):
    return {
        "flac": lambda: written(SAMPLES, "FLAC"),
        "vorbis": lambda: written(SAMPLES, "OGG", "VORBIS"),
        "opus": lambda: encoded(MONO, 16_000, "ogg", "libopus"),
        "webm": lambda: encoded(SAMPLES, 16_000, "webm", "libopus"),
    }[name]()


def push(decoder, data, last=False):
    blocks = [decoder.push(data, last=last)]
    while decoder.has_more:
        blocks.append(decoder.push(b""))
    return [as_samples(block, block.shape[1]) for block in blocks if block is not None]


def decode(data, encoding="container", places=(), resume_with_audio=None):
    """With `resume_with_audio` set either way, each cut is also a crash."""
    decoder, blocks = Decoder(SavedDecoder(encoding, 16_000, 1)), []
    for stop in sorted(int(place * len(data)) for place in places):
        blocks += push(decoder, data[decoder.position : stop])
        if resume_with_audio is not None:
            saved = msgspec.msgpack.encode(decoder.save(with_audio=resume_with_audio))
            decoder.close()
            decoder = Decoder(msgspec.msgpack.decode(saved, type=SavedDecoder))
    try:
        blocks += push(decoder, data[decoder.position :]) + push(decoder, b"", last=True)
    finally:
        decoder.close()
    return np.concatenate(blocks)


@pytest.mark.parametrize(
    ("encoding", "subtype"), [("s16le", "PCM_16"), ("f32le", "FLOAT"), ("mulaw", "ULAW")]
)
@given(places=PLACES)
def test_bare_samples_may_be_cut_anywhere(encoding, subtype, places):
    sound = MONO[:4000] / 2**15
    expected = read(written(sound, "WAV", subtype))
    assert np.array_equal(decode(written(sound, "RAW", subtype), encoding, places, False), expected)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAW"])
@pytest.mark.parametrize("form", ["WAV", "WAVEX"])
def test_a_wav_header_overrules_what_was_declared(form, subtype):
    data = written(SAMPLES[:4001] / 2**15, form, subtype, 44_100)
    assert np.array_equal(decode(data, "s16le", [0.0001, 0.001, 0.5]), read(data))


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_U8"])
@pytest.mark.parametrize("trailer", [b"", b"LIST\x05\0\0\0INFOa\0"])
def test_a_header_before_every_chunk_is_not_heard_even_byte_by_byte(subtype, trailer):
    chunks = [written(MONO[at : at + 41], subtype=subtype) for at in range(0, 205, 41)]
    data = trailer.join(chunks) + trailer
    places = np.arange(len(data)) / len(data)
    assert np.array_equal(decode(data, "s16le", places, False), np.vstack(list(map(read, chunks))))


@pytest.mark.parametrize("size", [0, 640, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_wrong_size_in_a_wav_header_loses_no_samples(size):
    piece = written(MONO[:1000])[:40] + struct.pack("<I", size) + MONO[:1000].tobytes()
    assert np.array_equal(decode(piece * 2, "s16le", [0.3]), np.vstack([MONO[:1000]] * 2) / 2**15)


@pytest.mark.parametrize("name", ["flac", "vorbis", "opus", "webm"])
@settings(max_examples=6)
@given(places=PLACES, with_audio=st.sampled_from([None, False, True]))
def test_a_container_gives_the_same_samples_across_cuts_and_crashes(name, places, with_audio):
    data = compressed(name)
    with av.open(io.BytesIO(data)) as whole:
        frames = list(whole.decode(audio=0))
    planes = [f.to_ndarray().T if f.format.is_planar else f.to_ndarray() for f in frames]
    channels = frames[0].layout.nb_channels
    expected = as_samples(np.vstack([each.reshape(-1, channels) for each in planes]), channels)
    assert np.array_equal(decode(data, "container", places, with_audio), expected)


@pytest.mark.parametrize("name", ["flac", "vorbis", "opus", "webm"])
def test_a_checkpoint_holds_compressed_audio_only_where_audio_is_kept(name):
    data, decoder = compressed(name), Decoder(SavedDecoder("container", 16_000, 1))
    push(decoder, data[:-100])
    private, keeping = decoder.save(with_audio=False), decoder.save(with_audio=True)
    decoder.close()
    assert data[-150:-110] not in msgspec.msgpack.encode(private)
    assert len(private.restart.header) < private.received < keeping.received == len(data) - 100


def test_a_container_that_stops_inside_a_packet_still_ends_well():
    assert len(decode(compressed("webm")[:-300])) > 4.5 * 48_000


def test_minutes_of_silence_in_a_few_bytes_come_out_a_little_at_a_time():
    decoder = Decoder(SavedDecoder("container", 16_000, 1))
    first = decoder.push(written(np.zeros(120 * 16_000, "<i2"), "FLAC"), last=True)
    assert len(first) < 3 * 16_000
    assert decoder.has_more
    decoder.close()


def test_closing_a_decoder_ends_its_thread():
    before, decoder = set(threading.enumerate()), Decoder(SavedDecoder("container", 16_000, 1))
    push(decoder, compressed("opus")[:5000])
    [thread] = set(threading.enumerate()) - before
    decoder.close()
    thread.join(60)
    assert not thread.is_alive()


@pytest.mark.parametrize(
    ("data", "encoding", "advice"),
    [
        (lambda: compressed("webm"), "s16le", '"container"'),
        (lambda: compressed("opus"), "f32le", '"container"'),
        (lambda: b"\0\0\0\x20ftypM4A " * 9, "s16le", "WAV, FLAC, Ogg or WebM"),
        (lambda: MONO.tobytes(), "container", "s16le"),
        (lambda: b"OggS" + bytes(70_000), "container", "damaged"),
        (lambda: written(MONO, subtype="IMA_ADPCM"), "container", "compressed"),
        (lambda: written(MONO, rate=4000), "container", "limit"),
        (lambda: written(MONO) + written(MONO, rate=8000), "s16le", "format changed"),
    ],
)
def test_bytes_that_cannot_be_decoded_say_what_to_change(data, encoding, advice):
    with pytest.raises(TonelarkError, match=advice):
        decode(data(), encoding)


@settings(max_examples=40)
@given(
    name=st.sampled_from(["flac", "vorbis", "opus", "webm", "wav"]),
    damage=st.lists(st.tuples(st.integers(4, 600), st.binary(max_size=4)), min_size=1, max_size=3),
)
def test_a_damaged_header_gives_samples_or_a_clear_error(name, damage):
    data = bytearray(written(MONO) if name == "wav" else compressed(name))[:12_000]
    for place, junk in damage:
        data[place : place + len(junk)] = junk
    decoder = Decoder(SavedDecoder("container", 16_000, 1))
    try:
        assert all(block.ndim == 2 for block in push(decoder, bytes(data), last=True))
    except TonelarkError as error:
        assert error.code in ("bad_audio", "limit")
    finally:
        decoder.close()


def suspicions(declared, paces, seconds=30):
    """What is made of samples arriving at each of these paces in turn, with some jitter."""
    pace, rng = Pace(), np.random.default_rng(0)
    each = np.repeat(paces, seconds * 25 // len(paces)) / 25
    arrivals = zip(np.cumsum(each), np.arange(len(each)) / 25, strict=True)
    return {pace.real_rate(declared, n, at + rng.uniform(0, 0.02)) for n, at in arrivals} - {None}


@pytest.mark.parametrize(("declared", "real"), list(pairwise([16_000, 48_000, 44_100, 8000])))
def test_a_sustained_pace_gives_the_real_rate_away(declared, real):
    assert suspicions(declared, [real]) == {real}


@pytest.mark.parametrize(
    "paces", [[16_000], [15_300], [64_000], [4_000_000], [16_000, 0, 32_000, 16_000] * 3]
)
def test_files_sent_fast_and_networks_that_stall_raise_no_suspicion(paces):
    assert not suspicions(16_000, paces)
