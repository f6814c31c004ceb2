"""The usual stack: Silero finds the speech, Praat measures it, and scikit-learn labels it."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import parselmouth
import soxr

from tonelark.audio.resample import RATE
from tonelark.learn.tokens.index import label_columns, load_clips, read_index, select
from tonelark.state import Doubles, Floats
from tonelark.tokens.paper_features import gender_features, tone_features
from tonelark_models.network import Network
from tonelark_models.token_baselines import three_svms


class Silero:
    """Its streaming ONNX model, called directly: its own wrapper would add PyTorch's costs."""

    STEP = 512
    _CONTEXT = 64

    def __init__(self) -> None:
        package = find_spec("silero_vad")
        if package is None or package.origin is None:
            raise ModuleNotFoundError("Install the `peers` dependency group.", name="silero_vad")
        self._network = Network(Path(package.origin).parent / "data" / "silero_vad.onnx")

    def probabilities(self, samples: Floats) -> Floats:
        """One for every `STEP` samples."""
        padded = np.pad(samples, (self._CONTEXT, self.STEP))[None]
        state, rate, found = np.zeros((2, 1, 128), np.float32), np.array(RATE), []
        for at in range(0, len(samples), self.STEP):
            window = padded[:, at : at + self._CONTEXT + self.STEP]
            probability, state = self._network(input=window, state=state, sr=rate)
            found.append(probability[0, 0])
        return np.array(found)

    def speech(self, samples: Floats) -> list[Floats]:
        """The stretches of speech, with its default thresholds and 100 ms of silence to end one."""
        stretches, start, last = [], None, 0
        for step, probability in enumerate([*self.probabilities(samples).tolist(), 0, 0, 0, 0]):
            if probability >= (0.5 if start is None else 0.35):
                start, last = step if start is None else start, step
            elif start is not None and step - last > 3:
                stretches.append(samples[start * self.STEP : (last + 1) * self.STEP])
                start = None
        return [stretch for stretch in stretches if len(stretch) > RATE // 10]


class UsualStack:
    """Its SVMs learn only three vowels from few tokens, which makes them as cheap as can be."""

    def __init__(self, corpora: Path) -> None:
        self._silero = Silero()
        takes = select(read_index(corpora / "tokens" / "index.csv"), ["e", "i", "u"], 30)
        features = np.array([praat_features(clip) for clip in load_clips(takes)])
        svms = three_svms().fit(features, label_columns(takes))
        # One scaling for the three, as a script would have it, in place of three pipelines.
        self._svms = [(each[2].func, each[3]) for each in svms.estimators_]
        self._mean, self._scale = np.nanmean(features, axis=0), np.nanstd(features, axis=0)

    def tokens(self, samples: Floats, rate: int) -> list[list[str]]:
        labels = []
        for clip in self._silero.speech(_at_16k(samples, rate)):
            point = np.nan_to_num((praat_features(clip) - self._mean) / self._scale)[None]
            labels.append([svm.predict(own(point))[0] for own, svm in self._svms])
        return labels

    def reading(self, samples: Floats, rate: int) -> list[object]:
        """Only the tracks that the reading features start from: no syllables, and no skill."""
        samples = _at_16k(samples, rate)
        sound = parselmouth.Sound(samples, RATE)
        spectrogram = sound.to_spectrogram(0.02, RATE / 2, time_step=0.01)
        power = spectrogram.values
        centroid = spectrogram.ys() @ power / (power.sum(axis=0) + 1e-20)
        tracks = [sound.to_pitch(time_step=0.01), sound.to_intensity(time_step=0.01), centroid]
        return [self._silero.speech(samples), *tracks]


def praat_features(clip: Floats) -> Doubles:
    """G1-15, T1-14 and V1-19 from Praat's pitch, formants and MFCCs."""
    sound = parselmouth.Sound(clip, RATE)
    f0 = sound.to_pitch(time_step=0.01).selected_array["frequency"]
    f0 = f0[f0 > 0] if f0.any() else np.array([150.0])
    f1, f2 = praat_formants(sound, 0, sound.duration)
    cepstra = sound.to_mfcc(number_of_coefficients=16, time_step=0.01).to_array()[1:]
    contour = np.interp(np.linspace(0, len(f0) - 1, 40), np.arange(len(f0)), 12 * np.log2(f0))
    vowel = [*cepstra.mean(axis=1), np.median(f0), f1, f2]
    return np.concatenate((gender_features(f0, contour, f1), tone_features(contour), vowel))


def praat_formants(
    sound: parselmouth.Sound, start: float, end: float, ceiling: float = 5500
) -> list[float]:
    """The medians of F1 and F2 over the middle half of an interval."""
    track = sound.to_formant_burg(time_step=0.01, maximum_formant=ceiling)
    middle = start + (end - start) / 4, end - (end - start) / 4
    return [parselmouth.praat.call(track, "Get quantile", n, *middle, "hertz", 0.5) for n in (1, 2)]


def _at_16k(samples: Floats, rate: int) -> Floats:
    return samples if rate == RATE else soxr.resample(samples, rate, RATE)
