"""Three small networks, served as one: each sees only what its label should depend on."""

import torch
from torch import Tensor, nn

from tonelark.frames.table import MEL_BANDS

KINDS = ["one", "several", "noise"]


def _conv2d(inputs: int, outputs: int, size: int, stride: tuple[int, int]) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _conv1d(inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = size // 2 * dilation
    convolution = nn.Conv1d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs), nn.ReLU())


class VowelNetwork(nn.Module):
    """Convolution across frequency tolerates a longer or shorter vocal tract."""

    def __init__(self, vowels: int, initials: int, phones: int) -> None:
        super().__init__()
        self.image = nn.Sequential(
            _conv2d(2, 16, 5, (1, 2)), _conv2d(16, 32, 3, (2, 1)), _conv2d(32, 40, 3, (1, 2))
        )
        width = 128
        self.squeeze = _conv1d(40 * MEL_BANDS // 4 + 4, width, 1)
        self.context = nn.ModuleList(_conv1d(width, width, 3, dilation=d) for d in (1, 3, 2))
        self.embed = nn.Sequential(nn.Dropout(0.15), nn.Linear(4 * width + 2, width), nn.ReLU())
        self.heads = nn.Linear(width, vowels + initials + len(KINDS))
        self.sizes = [vowels, initials, len(KINDS)]
        self.pairs = nn.Parameter(torch.zeros(initials * vowels))
        """The log odds that an initial goes with a final."""
        self.phones = nn.Conv1d(width, phones, 1)
        """A side task that only teaches: English phones, by a hundred more voices."""

    def forward(self, bands: Tensor, tracks: Tensor, summary: Tensor) -> tuple[Tensor, ...]:
        """The embedding; logits of (initial, final), and of the kind of sound; and each step."""
        # Change over time is the same through any microphone.
        image = torch.stack((bands - 0.5, 2 * (bands - bands.mean(1, keepdim=True))), 1)
        if self.training:
            image = image.contiguous(memory_format=torch.channels_last)
        columns = self.image(image).transpose(2, 3).flatten(1, 2)
        steps = self.squeeze(torch.cat((columns, tracks[:, ::2].transpose(1, 2)), 1))
        for layer in self.context:
            steps = steps + layer(steps)
        quarters = nn.functional.avg_pool1d(steps, 4).flatten(1)
        embedding = self.embed(torch.cat((quarters, summary[:, 1:]), 1))
        vowel, initial, kind = self.heads(embedding).float().split(self.sizes, 1)
        syllable = initial[:, :, None] + vowel[:, None] + self.pairs.reshape(-1, self.sizes[0])
        return embedding, syllable, kind, steps


class ToneNetwork(nn.Module):
    def __init__(self, tones: int) -> None:
        super().__init__()
        self.shape = nn.Sequential(
            _conv1d(5, 32, 5), _conv1d(32, 48, 5, 2), _conv1d(48, 48, 3, 2), _conv1d(48, 48, 3, 2)
        )
        self.embed = nn.Sequential(nn.Linear(4 * 48 + 2 + 8, 64), nn.ReLU())
        self.height = nn.Linear(64, 1)
        self.alone = nn.Linear(64, tones)
        self.placed = nn.Sequential(nn.Linear(64 + 3, 64), nn.ReLU(), nn.Linear(64, tones))

    def forward(
        self, melody: Tensor, tracks: Tensor, summary: Tensor, speaker: Tensor
    ) -> tuple[Tensor, ...]:
        """The embedding; tone logits without and with the speaker's range; that range's centre.

        `speaker` holds the centre so far, and the number of tokens that it rests on.
        """
        pitch, rest = melody[..., :1].clamp(-1.2, 1.2), melody[..., 1:]
        channels = torch.cat((4 * pitch, (8 * pitch).tanh(), rest), -1).transpose(1, 2)
        ending = tracks[:, -8::2, 1::2].flatten(1)
        embedding = self.embed(
            torch.cat((self.shape(channels).flatten(1), summary[:, 1:], ending), 1)
        )
        height = 4 * (summary[:, :1] - speaker[:, :1]).clamp(-1.2, 1.2)
        trust = speaker[:, 1:] / (speaker[:, 1:] + 2)
        placed = self.placed(torch.cat((embedding, height, height * trust, trust), 1))
        return embedding, self.alone(embedding), placed, summary[:, :1] - self.height(embedding) / 4


class GenderNetwork(nn.Module):
    """Judges each frame alone, so that it learns voices and not languages."""

    def __init__(self, genders: int) -> None:
        super().__init__()
        distances = torch.arange(MEL_BANDS)[:, None] - torch.arange(MEL_BANDS)
        self.register_buffer("blur", (-0.5 * (distances / 6) ** 2).softmax(0))
        self.frame = nn.Sequential(
            nn.Linear(MEL_BANDS + 3, 160),
            nn.LayerNorm(160),
            nn.ReLU(),
            nn.Linear(160, 96),
            nn.ReLU(),
        )
        self.decide = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(96, 48), nn.ReLU(), nn.Linear(48, genders)
        )

    def forward(self, bands: Tensor, tracks: Tensor, summary: Tensor) -> Tensor:
        bands, tracks = bands[:, ::2], tracks[:, ::2]
        pitch = 3 * (tracks[..., :1] + summary[:, None, :1])
        # Against its neighbours, a band shows formants and not the microphone's tilt.
        shape = 10 * (bands - bands @ self.blur)
        frames = self.frame(torch.cat((shape, pitch, tracks[..., 1::2]), -1))
        weights = tracks[..., 1:2] * tracks[..., 3:] + 0.01
        return self.decide((frames * weights).sum(1) / weights.sum(1))


class Served(nn.Module):
    def __init__(self, tone: ToneNetwork, vowel: VowelNetwork, gender: GenderNetwork) -> None:
        super().__init__()
        self.tone, self.vowel, self.gender = tone, vowel, gender

    def forward(
        self, bands: Tensor, tracks: Tensor, melody: Tensor, summary: Tensor, speaker: Tensor
    ) -> tuple[Tensor, ...]:
        bands, tracks, melody, summary = bands[None], tracks[None], melody[None], summary[None]
        vowel_embedding, syllable, kind, _ = self.vowel(bands, tracks, summary)
        vowel = syllable.logsumexp(1)
        tone_embedding, alone, placed, centre = self.tone(melody, tracks, summary, speaker[None])
        gender = self.gender(bands, tracks, summary)
        outputs = (alone, placed, vowel, gender, kind, centre, tone_embedding, vowel_embedding)
        return tuple(output[0] for output in outputs)
