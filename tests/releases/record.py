"""Writes this release's stored data into a new folder: `python tests/releases/record.py FOLDER`.

`test_releases.py` opens every such folder with today's code. This needs the `onnx` package.
"""

import asyncio
import hashlib
import itertools
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import httpx
import msgspec
import numpy as np
import onnx
import soundfile

from tonelark import Analyzer
from tonelark.frames.front_end import measure_whole
from tonelark.learn.tokens.index import Take
from tonelark.learn.tokens.train import train_tokens
from tonelark.service.config import Config
from tonelark.service.server import running
from tonelark.store import models
from tonelark.synthesis import reading, syllable, token_session
from tonelark.tokens import neural
from tonelark.tokens.neural_features import neural_features
from tonelark.tokens.paper_features import paper_features
from tonelark_clients.recorder.spool import Spool
from tonelark_models.storage import load_model, save_model

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.service import annotate_live
from support.stored import TAKE

TONES = {"1": "high", "2": "rising", "4": "falling"}
VOWELS = {"a": "ɑ", "yi": "ɪ", "wu": "ʊ"}
VOICES = {"female": "F", "male": "M"}
PASSAGE = ["The dog ran.", "It was wet."]

# The shipped network's inputs and outputs, around one linear layer in place of its 1.3 MB.
SMALL_NETWORK = """
<ir_version: 8, opset_import: ["" : 17]>
small (float[32,48] bands, float[32,4] tracks, float[32,4] melody, float[3] summary,
       float[2] speaker)
   => (float[3] alone, float[3] placed, float[3] vowel, float[3] gender, float[3] kind,
       float[1] centre, float[3] melodic, float[3] spectral)
   <int64[1] flat = {-1}, int64[6] sizes = {3, 3, 3, 3, 3, 1}, float[1] one = {1}> {
    spectrum = ReduceMean <axes = [0], keepdims = 0> (bands)
    levels = ReduceMean <axes = [0], keepdims = 0> (tracks)
    tune = Reshape(melody, flat)
    features = Concat <axis = 0> (spectrum, levels, tune, summary, one)
    outputs = MatMul(features, weights)
    alone, placed, vowel, gender, kind, centre = Split(outputs, sizes)
    melodic = Identity(alone)
    spectral = Identity(vowel)
}"""


def write_takes(folder):
    for voice, pinyin, digit, seed in itertools.product(VOICES, VOWELS, TONES, range(2)):
        path = syllable(pinyin + digit, voice, seed=seed).write(
            folder / f"{voice}-{pinyin}{digit}-{seed}.wav"
        )
        yield Take(path, f"{voice} {seed}", VOICES[voice], VOWELS[pinyin], TONES[digit])


def write_small_network(takes, folder):
    """A stand-in for the shipped model, which training copies into a user's."""
    labels = {"tone": [*TONES.values()], "vowel": [*VOWELS.values()], "gender": ["F", "M", "C"]}
    rows, wanted = [], []
    for take in takes:
        seen = neural_features(measure_whole(soundfile.read(take.path, dtype="float32")[0]))
        rows.append(
            [*seen.bands.mean(0), *seen.tracks.mean(0), *seen.melody.flat, *seen.summary, 1]
        )
        tone, vowel, gender = (4 * np.equal(labels[t], take.label(t)) for t in labels)
        wanted.append([*tone, *tone, *vowel, *gender, 9, 0, 0, seen.summary[0]])
    rows = np.array(rows)
    weights = np.linalg.solve(rows.T @ rows + 0.3 * np.eye(rows.shape[1]), rows.T @ wanted)
    network = onnx.parser.parse_model(SMALL_NETWORK)
    network.graph.initializer.append(onnx.numpy_helper.from_array(weights.astype("f4"), "weights"))
    config = load_model(neural.SHIPPED / "tokens").config | {"labels": labels}
    (folder / "tokens").mkdir()
    onnx.save(network, folder / "tokens" / neural.NETWORK_FILE)
    save_model(folder / "tokens", neural.KIND, config, {})


def record_models(out, scratch):
    takes = list(write_takes(scratch))
    write_small_network(takes, scratch)
    speech = token_session(["yi2", "a4", "wu1"], "female", gap=0.2, seed=9)
    samples, _ = soundfile.read(speech.write(out / "tokens.flac"), dtype="float32")
    intervals = [(token.start, token.end) for token in speech.tokens]
    heard = {}
    for method in ("paper", "neural"):
        with mock.patch.object(neural, "SHIPPED", scratch):
            train_tokens(takes, out / method, method)
        analyzer = Analyzer(model=out / method, intervals=intervals)
        tokens = [e for e in analyzer.push(samples) + analyzer.finish() if e.type == "token"]
        kept = ("tone", "vowel", "gender", "confidence")
        heard[method] = [{name: getattr(token, name) for name in kept} for token in tokens]
    frames = measure_whole(samples, classic=True).between(20, 67)
    features = {
        "paper": paper_features(frames),
        "bands": neural_features(frames).bands.mean(axis=0),
    }
    features = {name: values.astype(float).round(5).tolist() for name, values in features.items()}
    return {"intervals": intervals, "tokens": heard, "features": features}


async def record_store(out, scratch):
    async with (
        running(Config(data=scratch / "data", port=0)) as service,
        httpx.AsyncClient(base_url=f"{service.url}/v1", timeout=120) as api,
    ):

        async def send(method, path, **body):
            return (await api.request(method, path, json=body)).raise_for_status().json()

        async def stream(speech, **start):
            sent = await annotate_live(service.url, speech.pcm, rate=speech.rate, **start)
            return f"/streams/{sent[0]['stream']}"

        lab = await send("POST", "/studies", name="Tones", kind="study", vowels=["a", "i", "u"])
        room = await send("POST", "/studies", name="3B", grade=2, retention_days=365)
        in_lab, in_room = f"/studies/{lab['id']}", f"/studies/{room['id']}"
        child = await send("POST", f"{in_room}/speakers", name="Zoë", grade=3, code="007")
        await send("POST", f"{in_room}/passages", title="Wet", text=PASSAGE[1], syllables=[3])
        await send("POST", f"{in_lab}/scripts", title="Ma", prompts=[TAKE["prompt"]])
        await send("PUT", "/recorders/corner", study=room["id"])

        spoken = token_session(["ma1"], rate=8000, gap=0.1)
        tokens = await stream(spoken, study="Tones", speaker="李明", keep_audio=True)
        await send("PUT", f"{tokens}/tokens/0/correction", tone=2, start=0.15)
        await send("PUT", f"{tokens}/tokens/0/take", **TAKE)
        words = await stream(
            reading(PASSAGE), mode="reading", text=PASSAGE, study="3B", speaker="Zoë", grade=2
        )
        await send("PUT", f"{words}/words/1/correction", label="substituted", said="dig")

        model = models.Model(study=lab["id"], tokens=36, speaker_ids=[])
        models.MODELS.add(service.store, model)
        models.keep(service.store, model.id, out / "neural", {"after": {"tone": 1.0}}, "Synthetic")
        (out / "neural.zip").unlink()
        await send("PATCH", in_lab, model=model.id, vowels=list(VOWELS.values()))

        with mock.patch("secrets.token_urlsafe", side_effect=["owner", "browser", "viewer"]):
            made = await send("POST", "/keys", name="Teacher", role="view", study=room["id"])

        paths = ["/studies", "/streams", "/keys", "/recorders", f"/speakers/{child['id']}/history"]
        paths += [f"{in_lab}/{part}" for part in ("speakers", "scripts", "models")]
        paths += [f"{in_room}/{part}" for part in ("speakers", "passages")]
        paths += [f"{tokens}/events", f"{tokens}/tokens", f"{words}/events", f"{words}/words"]
        expected = {
            "keys": {"admin": made["owner_secret"], "view": made["secret"]},
            "answers": {path: (await api.get(path)).raise_for_status().json() for path in paths},
            "audio": {f"{tokens}/audio": hashlib.sha256(spoken.pcm).hexdigest()},
            "models": {lab["id"]: "neural"},
        }
    dump(scratch / "data" / "tonelark.sqlite", out)
    return expected


def record_spool(out, scratch):
    """One whole stream, and one that a power cut ended."""
    events = []
    with closing(Spool(scratch, 10**6)) as spool:
        for whole in (True, False):
            analyzer = Analyzer(speaker="Zoë")
            own = analyzer.push(token_session(["ma1"]).samples)
            own += analyzer.finish() if whole else []
            spool.add(own)
            events += own
    dump(scratch / "spool.sqlite", out)
    return events


def dump(database, out):
    with closing(sqlite3.connect(database)) as db:
        pragmas = [
            f"PRAGMA {name} = {db.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("page_size", "journal_mode", "user_version")
        ]
        (out / f"{database.stem}.sql").write_text(
            "\n".join([*pragmas, *db.iterdump(), ""]), "utf-8"
        )


def main(out):
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        expected = {
            "models": record_models(out, Path(scratch)),
            "store": asyncio.run(record_store(out, Path(scratch))),
            "spool": record_spool(out, Path(scratch)),
        }
    text = json.dumps(msgspec.to_builtins(expected), ensure_ascii=False)
    (out / "expected.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
