"""The running estimate of a reader's skill, and the reason for it in plain words."""

from math import isnan, log
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from msgspec import Struct, field

from tonelark.events import Category, Skill, Task
from tonelark.reading.conditions import Trouble
from tonelark.reading.skill.features import Measures, RunningFeatures, ratio, reported
from tonelark.reading.verdict import category_of, possible_categories, reason_of
from tonelark_models.skill import CategoryModel, SkillModel
from tonelark_models.storage import SHIPPED, load_shared

if TYPE_CHECKING:
    from tonelark.reading.words.follower import RunningTotals

_FEWEST_SENTENCES, _FEWEST_EXPECTED, _AMPLE_EXPECTED = 3, 9, 30
_FEWEST_HEARD, _FEWEST_WORDS = 4, 8
_NEARLY_ALL = 0.9
_RULED_OUT = 0.02
"""The most chance that is left to a category which the counts contradict."""
_TOO_LITTLE = "Too little has been read to tell."

_TROUBLES: dict[Trouble, str] = {
    "dead": "The microphone gave no signal, so the reading cannot be judged.",
    "loud": "The room is too loud for the reading to be judged. Move the microphone closer.",
}
_SHARES = {
    0.07: "almost none",
    0.17: "few",
    0.29: "about a quarter",
    0.41: "about a third",
    0.58: "about half",
    0.71: "about two thirds",
    0.82: "about three quarters",
    _NEARLY_ALL: "most",
    float("inf"): "all or nearly all",
}


def load_skill_model(model: str | None) -> SkillModel:
    shipped = model in (None, "default", "reading")
    folder = SHIPPED / "reading" if shipped else Path(str(model)).resolve()
    return load_shared(folder, SkillModel.of)


def fluency_inputs(measures: Measures, syllables: int, expected: int | None) -> Measures:
    """A sentence's measures, with rates by the text's own count where that is believable."""
    count = expected if expected and expected <= 1.5 * syllables + 2 else syllables
    return measures | {
        "length": log(count),
        "text_rate": log(count / measures["seconds"]),
        "text_articulation": log(count / measures["speech_seconds"]),
        "surplus": log(syllables / count),
        "pause_share": measures["pause_seconds"] / measures["seconds"],
        "pauses_a_syllable": measures["pauses"] / count,
        "breaks_a_syllable": measures["breaks"] / count,
        "longest_pause": log(0.2 if isnan(measures["pause_max"]) else measures["pause_max"]),
    }


def word_measures(progress: "RunningTotals | None") -> Measures:
    if progress is None or progress.shares is None:
        return {}
    shares = zip(("correct", "disfluent", "missed", "incorrect"), progress.shares, strict=True)
    named = {**dict(shares), "fit": progress.fit, "fits": progress.fits, **progress.evidence}
    named["errors"] = progress.errors / sum(progress.labels.values())
    return {f"words_{name}": float(value) for name, value in named.items()}


class Assessment(Struct):
    features: RunningFeatures = field(default_factory=RunningFeatures)
    spoiled: int = 0
    """Sentences that could not be heard, and so are left out of `features`."""
    spoiled_by: Trouble = ""
    fluency_total: float = 0
    fluency_weight: float = 0
    measures: Measures = field(default_factory=dict)
    """With the forests' votes. They change only when a sentence ends."""

    def add_fluency(self, score: float, syllables: int) -> None:
        self.fluency_total += score * syllables
        self.fluency_weight += syllables

    def update(self, model: SkillModel, screened: bool) -> None:
        measures = self.features.measures()
        measures |= {"sentences": float(self.features.sentences), "screened": float(screened)}
        self.measures = measures | model.category.votes(measures)

    def estimate(
        self,
        model: SkillModel,
        progress: "RunningTotals | None",
        trouble: Trouble,
        has_text: bool,
        time: float,
        task: Task,
    ) -> Skill:
        """`progress` is None where no words are followed, or no syllable has been heard."""
        measures = self.measures | word_measures(progress)
        fluency = ratio(self.fluency_total, self.fluency_weight)
        skill = Skill(
            time=time,
            category=None,
            probabilities=None,
            reason=self._obstacle(trouble, has_text),
            fluency=None if isnan(fluency) else round(fluency, 2),
            features=reported(measures),
            final=False,
        )
        counts = None
        if progress and not self._mostly_spoiled():
            skill.wcpm, skill.accuracy = progress.wcpm, progress.accuracy
            skill.percentile = progress.percentile
            counts = progress if progress.accuracy is not None else None
        # The model has heard only passages, and needs whole sentences of them.
        if task != "passage" or (skill.reason == _TOO_LITTLE and counts and counts.ending):
            if counts and sum(counts.labels.values()) >= _FEWEST_WORDS:
                skill.category, skill.reason = category_of(counts), reason_of(counts, task)
            elif not skill.reason:
                skill.reason = _TOO_LITTLE if counts else "These items could not be followed."
        elif not skill.reason:
            skill.category, skill.probabilities = judge(model.category, measures)
            reason = reason_of(counts, task) if counts else _by_sound(skill.category, measures)
            mixed = f"The evidence is mixed: {reason[0].lower()}{reason[1:]}"
            skill.reason = reason if skill.category else mixed
        return skill

    def _mostly_spoiled(self) -> bool:
        return self.spoiled > self.features.sentences

    def _obstacle(self, trouble: Trouble, has_text: bool) -> str:
        """Why no category can be given, or an empty string."""
        features = self.features
        if self._mostly_spoiled():
            return _TROUBLES[self.spoiled_by]
        enough = features.expected >= _AMPLE_EXPECTED or (
            features.expected >= _FEWEST_EXPECTED and features.sentences >= _FEWEST_SENTENCES
        )
        if enough and features.syllables >= max(_FEWEST_HEARD, features.expected / 15):
            return ""
        if trouble:
            return _TROUBLES[trouble]
        if enough:
            return "Almost no speech was heard. Check that the microphone is near the reader."
        if not has_text:
            return "There is no text to compare the reading with."
        return _TOO_LITTLE


def judge(
    model: CategoryModel, measures: Measures
) -> tuple[Category | None, dict[Category, float]]:
    """The category, if one is likelier than the other two together, and the chance of each."""
    found = model.probabilities(measures, with_words=bool(measures.get("words_fits")))
    chances = _among({name: found.get(name, 0) for name in get_args(Category)}, _possible(measures))
    best = max(chances, key=chances.__getitem__)
    return best if chances[best] >= 0.5 else None, chances


def _possible(measures: Measures) -> list[Category]:
    """The forests weigh each sentence alike, however short, and in no correct reading that they
    learned from was one left out. So the whole reading's counts bound what they may say."""
    if measures.get("words_fits") and "words_errors" in measures:
        return possible_categories(measures["words_errors"], measures["words_missed"])
    all_heard = measures.get("heard_share", 0) >= _NEARLY_ALL
    return [name for name in get_args(Category) if not (all_heard and name == "missed")]


def _among(chances: dict[Category, float], possible: list[Category]) -> dict[Category, float]:
    if max(chances, key=chances.__getitem__) in possible:
        return {name: round(chance, 4) for name, chance in chances.items()}
    ruled_out = {name: min(p, _RULED_OUT) for name, p in chances.items() if name not in possible}
    weights = {name: chances[name] + 1e-9 for name in possible}
    scale = (1 - sum(ruled_out.values())) / sum(weights.values())
    return {name: round(ruled_out.get(name, scale * weights.get(name, 0)), 4) for name in chances}


def _by_sound(category: Category | None, measures: Measures) -> str:
    heard = next(words for limit, words in _SHARES.items() if measures["heard_share"] < limit)
    but = ", but they did not sound like distinct words" * (category == "incorrect")
    return f"{heard.capitalize()} of the expected syllables were heard{but}."
