import tracemalloc
from contextlib import suppress

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark.audio.files import AudioFile, find_recordings, read_mono


def tone(rate=16_000, seconds=2):
    return (0.3 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype(np.float32)


def encode(path, codec, samples, rate, **options):
    with av.open(path, "w", options=options) as container:
        track = container.add_stream(codec, rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.stack([samples] * 2), "fltp", "stereo")
        frame.rate, frame.pts = rate, 0
        container.mux(track.encode(frame) + track.encode(None))
    return path


def hiss(path):
    """Six seconds, whose bytes are spread evenly through the file."""
    WRITERS[path.name](path)
    return path


def by_soundfile(**options):
    return lambda path: soundfile.write(path, HISS, 16_000, **options)


HISS = np.random.default_rng(0).normal(0, 0.1, 6 * 16_000).astype(np.float32)
WRITERS = {
    **dict.fromkeys(["a.wav", "a.flac", "a.aiff", "a.ogg", "a.mp3"], by_soundfile()),
    "a.opus": by_soundfile(format="OGG", subtype="OPUS"),
    "a.sph": by_soundfile(format="NIST"),
    "field recorder.wav": by_soundfile(format="RF64"),
    "a.m4a": lambda path: encode(path, "aac", HISS, 16_000, movflags="faststart"),
    "constant.mp3": lambda path: encode(path, "libmp3lame", HISS, 16_000),
    "a.webm": lambda path: encode(path, "libopus", HISS, 16_000),
}


def assert_is_the_tone(samples):
    assert len(samples) / 16_000 == pytest.approx(2, abs=0.03)
    assert np.abs(np.fft.rfft(samples, 32_000)).argmax() / 2 == 440
    assert samples[4000:-4000].std() == pytest.approx(0.3 / np.sqrt(2), rel=0.1)


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("第一 take [1].WAV", 44_100, {"subtype": "PCM_24"}),
        ("float.wav", 48_000, {"subtype": "FLOAT"}),
        ("bytes.wav", 22_050, {"subtype": "PCM_U8"}),
        ("telephone.wav", 8_000, {"subtype": "ULAW"}),
        ("a.flac", 16_000, {}),
        ("a.aiff", 16_000, {}),
        ("a.ogg", 16_000, {}),
        ("a.opus", 16_000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.mp3", 44_100, {}),
        ("really an mp3.wav", 16_000, {"format": "MP3"}),
        ("really a wav.mp3", 16_000, {"format": "WAV"}),
    ],
)
def test_every_usual_format_gives_the_same_sound(tmp_path, name, rate, options):
    soundfile.write(tmp_path / name, tone(rate), rate, **options)
    assert_is_the_tone(read_mono(tmp_path / name))


@pytest.mark.parametrize(("name", "codec"), [("memo: 1.m4a", "aac"), ("tab.webm", "libopus")])
def test_phone_and_browser_recordings_are_read(tmp_path, name, codec):
    assert_is_the_tone(read_mono(encode(tmp_path / name, codec, tone(48_000), 48_000)))


@pytest.mark.parametrize("size", [0, 0xFFFFFFFF])
def test_a_wav_whose_length_was_never_filled_in_is_read_whole(tmp_path, size):
    path = tmp_path / "a.wav"
    soundfile.write(path, tone(), 16_000)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = size.to_bytes(4, "little")
    path.write_bytes(content)
    assert_is_the_tone(read_mono(path))


def test_blocks_keep_the_files_own_rate_and_channels(tmp_path):
    stereo = np.column_stack((tone(44_100), -tone(44_100)))
    soundfile.write(tmp_path / "a.wav", stereo, 44_100, "FLOAT")
    with AudioFile(tmp_path / "a.wav") as file:
        assert (file.rate, file.channels, file.seconds) == (44_100, 2, 2)
        assert np.array_equal(np.concatenate(list(file.blocks(0.3))), stereo)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_cut_short_gives_what_it_has_and_then_an_error(tmp_path, name):
    path, heard = hiss(tmp_path / name), []
    assert len(read_mono(path)) / 16_000 == pytest.approx(6, abs=0.1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with AudioFile(path) as file, pytest.raises(TonelarkError, match="cut short after"):
        for block in file.blocks(0.1):
            heard.append(block)
    assert 2 < sum(map(len, heard)) / file.rate < 4


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_a_hole_in_the_middle_is_not_closed_up_in_silence(tmp_path, name):
    content = bytearray(hiss(path := tmp_path / name).read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(2000)
    path.write_bytes(content)
    with pytest.raises(TonelarkError, match="damaged"):
        read_mono(path)


@pytest.mark.parametrize("name", ["a.ogg", "a.mp3"])
def test_recordings_joined_end_to_end_are_read_whole(tmp_path, name):
    (path := tmp_path / name).write_bytes(hiss(path).read_bytes() + hiss(path).read_bytes())
    assert len(read_mono(path)) / 16_000 == pytest.approx(12, abs=0.2)


def test_an_mp3_that_states_no_length_is_not_held_to_a_guess(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", np.concatenate((0 * HISS, HISS)), 16_000)
    path.write_bytes(path.read_bytes().replace(b"Xing", bytes(4), 1))
    with AudioFile(path) as file:
        assert sum(map(len, file.blocks())) / 16_000 == pytest.approx(12, abs=0.2)
        assert file.seconds > 13


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"", "empty"), (b"tone,vowel\n" * 99, "not a recording")],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(TonelarkError, match=f"{name}.*{cause}"):
        read_mono(tmp_path / name)


def test_padding_after_an_mp3_is_not_damage(tmp_path):
    soundfile.write(path := tmp_path / "a.mp3", tone(44_100), 44_100)
    path.write_bytes(path.read_bytes() + b"LYRICSBEGIN" * 300)
    assert_is_the_tone(read_mono(path))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.m4a"])
def test_a_damaged_file_gives_finite_samples_or_our_own_error(tmp_path, name):
    whole = hiss(path := tmp_path / name).read_bytes()

    @given(st.integers(0, 80) | st.integers(0, len(whole)), st.binary(min_size=1, max_size=8))
    def damage(at, junk):
        path.write_bytes(whole[:at] + junk + whole[at + len(junk) :])
        with suppress(TonelarkError):
            assert np.isfinite(read_mono(path)).all()

    damage()


def test_a_playlist_does_not_open_the_files_that_it_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("private.wav", tone(), 16_000)
    (tmp_path / "list.m4a").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(TonelarkError):
        read_mono(tmp_path / "list.m4a")


def test_memory_does_not_grow_with_a_files_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(seconds=300), 16_000)
    tracemalloc.start()
    with AudioFile(tmp_path / "a.wav") as file:
        assert sum(map(len, file.blocks())) == 300 * 16_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6


def test_a_folders_recordings_come_in_natural_order_without_hidden_files(tmp_path):
    wanted = ["ann/take2.WAV", "ann/take10.wav", "Bo/a.m4a"]
    for name in [*wanted, "ann/._take2.WAV", ".trash/old.wav", "ann/notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_recordings(tmp_path) == [tmp_path / name for name in wanted]
