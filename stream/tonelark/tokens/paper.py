"""The published method as a labeller: its features into its hierarchy of SVMs."""

from tonelark.frames import Frames
from tonelark.tokens.paper_features import paper_features
from tonelark.tokens.scores import Scores, SpeakerMemory
from tonelark_models.hierarchy import Hierarchy
from tonelark_models.storage import StoredModel

KIND = "tokens-paper"


class PaperLabeller:
    """Judges each token alone: the method remembers nothing of the speaker."""

    needs_classic_pitch = True

    def __init__(self, stored: StoredModel) -> None:
        self._hierarchy = Hierarchy.from_stored(stored.config, stored.arrays)
        self.name = stored.name
        self.vowels = self._hierarchy.labels["vowel"]
        self.review_below: float = stored.config["review_below"]

    def score(self, token: Frames, memory: SpeakerMemory, vowels: list[str]) -> Scores:
        found = self._hierarchy.probabilities(paper_features(token), vowels)
        tone, vowel, gender = (
            dict(zip(self._hierarchy.labels[target], found[target].tolist(), strict=True))
            for target in ("tone", "vowel", "gender")
        )
        return Scores(tone, {label: vowel[label] for label in vowels}, gender)
