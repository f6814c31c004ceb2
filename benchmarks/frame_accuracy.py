"""The front end's speech detection, pitch and formants, beside Silero and Praat."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import parselmouth
from sklearn.metrics import roc_auc_score

from benchmarks.bench import Bench
from benchmarks.inputs import new_voices
from benchmarks.peers import Silero, praat_formants
from tonelark.analyzer import Analyzer
from tonelark.audio.resample import RATE
from tonelark.events import FrameTracks
from tonelark.frames import STEP
from tonelark.learn import corpora
from tonelark.learn.augment import Surroundings, add_at
from tonelark.learn.tokens.index import select
from tonelark.learn.tokens.score import tokens_in
from tonelark.learn.tokens.sessions import join, match, sittings
from tonelark.materials.tables import read_table
from tonelark.state import Doubles, Floats

_BABBLE_DB = {"quiet": None, "babble at 10 dB": 10, "babble at 0 dB": 0}
_GROSS_ERROR = 0.2


def speech_detection(bench: Bench) -> None:
    turns = _by_file(bench.corpora / "vad" / "speech.csv", "start", "end")
    room, silero, rows = Surroundings.of(bench.corpora, "test"), Silero(), []
    for condition, snr_db in _BABBLE_DB.items():
        rng, truth, ours, theirs = np.random.default_rng(0), [], [], []
        for path, spans in turns.items():
            samples = corpora.load(path)
            spoken = np.zeros(len(samples), bool)
            for first, stop in (spans * RATE).astype(int):
                spoken[first:stop] = True
            if snr_db is not None:
                level = float(samples[spoken].std())
                samples = add_at(samples, room.babble(len(samples), rng), snr_db, level)
            centres = np.arange(0, len(samples), round(STEP * RATE))
            truth += spoken[centres].tolist()
            ours += _track(samples, "speech")[: len(centres)].tolist()
            theirs += silero.probabilities(samples)[centres // Silero.STEP].tolist()
        areas = {"Tonelark": roc_auc_score(truth, ours), "Silero": roc_auc_score(truth, theirs)}
        rows.append({"condition": condition, **areas, "gain": areas["Tonelark"] - areas["Silero"]})
    bench.table("Speech detection in meetings: area under the ROC curve of 10 ms frames", rows)


def pitch(bench: Bench) -> None:
    contours = _by_file(bench.corpora / "pitch" / "f0.csv", "time", "f0")
    room, rows = Surroundings.of(bench.corpora, "test"), []
    for condition, snr_db in _BABBLE_DB.items():
        rng, frames = np.random.default_rng(0), []
        for path, contour in contours.items():
            samples, (times, truth) = corpora.load(path), contour.T
            if snr_db is not None:
                samples = add_at(samples, room.babble(len(samples), rng), snr_db)
            ours = _nearest(np.nan_to_num(_track(samples, "f0")), 0, times)
            praat = parselmouth.Sound(samples, RATE).to_pitch(time_step=STEP)
            theirs = _nearest(praat.selected_array["frequency"], praat.t1, times)
            frames.append((truth, ours, theirs))
        truth, ours, theirs = np.concatenate(frames, axis=1)
        errors = {"Tonelark": _errors(truth, ours), "Praat": _errors(truth, theirs)}
        for name, own in errors.items():
            share = own["in error"] / errors["Praat"]["in error"]
            rows.append({"condition": condition, "tracker": name, **own, "of Praat's": share})
    bench.table("Pitch against a laryngograph: share of frames", rows)


def formants(bench: Bench) -> None:
    """Praat is a peer here and not the truth: both can take a harmonic for a formant."""
    takes = select(new_voices(bench), ["a", "e", "i", "u"], None if bench.full else 60)
    ratios = defaultdict(list)
    for sitting in sittings(takes):
        session = join(sitting, np.random.default_rng(0))
        sound = parselmouth.Sound(session.samples, RATE)
        tokens = [token for token in tokens_in(session.samples) if token.voiced_start is not None]
        matches = match(session.bounds, np.array([(token.start, token.end) for token in tokens]))
        for take, token in (
            (t, tokens[at]) for t, at in zip(sitting, matches, strict=True) if at >= 0
        ):
            own = sound.extract_part(token.start - 0.05, token.end + 0.05, preserve_times=True)
            ceiling = 5000 if take.gender == "male" else 5500
            theirs = praat_formants(own, token.voiced_start, token.voiced_end, ceiling)
            ratio = np.array([token.f1, token.f2], float) / theirs
            for group in ("all", take.gender, take.vowel):
                ratios[group].append(ratio)
    rows = []
    for group in ("all", "female", "male", "a", "e", "i", "u"):
        row: dict[str, object] = {"tokens": group, "count": len(ratios[group])}
        for name, own in zip(("F1", "F2"), np.array(ratios[group]).T, strict=True):
            row[f"{name} median ratio"] = np.nanmedian(own)
            row[f"{name} within 10%"] = np.mean(np.abs(own - 1) <= 0.1)
        rows.append(row)
    bench.table("Tokens' formants against Praat's", rows)


def _by_file(index: Path, *columns: str) -> dict[Path, Doubles]:
    values = defaultdict(list)
    for row in read_table(index, ["path", *columns]):
        values[index.parent / row["path"]].append([float(row[column]) for column in columns])
    return {path: np.array(own) for path, own in values.items()}


def _track(samples: Floats, name: str) -> Doubles:
    """One of the arrays of the `frames` events, as a client gets it."""
    analyzer = Analyzer(frames=True)
    events = analyzer.push(samples) + analyzer.finish()
    tracks = [getattr(event, name) for event in events if isinstance(event, FrameTracks)]
    return np.array([value for track in tracks for value in track], float)


def _nearest(track: Doubles, first_time: float, times: Doubles) -> Doubles:
    """Its value at each time, and unvoiced beyond its ends."""
    places = np.rint((times - first_time) / STEP).astype(int)
    return np.pad(track, 1)[np.clip(places + 1, 0, len(track) + 1)]


def _errors(truth: Doubles, found: Doubles) -> dict[str, float]:
    missed, invented = (truth > 0) & (found == 0), (truth == 0) & (found > 0)
    gross = (truth > 0) & (found > 0) & (np.abs(found - truth) > _GROSS_ERROR * truth)
    kinds = {"voicing missed": missed, "voicing invented": invented, "off by 20%": gross}
    shares = {name: float(frames.mean()) for name, frames in kinds.items()}
    return shares | {"in error": sum(shares.values())}
