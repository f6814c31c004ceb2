import csv
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonelark import TonelarkError
from tonelark.tokens.prompts import Prompt, parse_prompts, schedule


@pytest.mark.parametrize("written", ["lǜ", "lv4", "LU:4", "lü4", "lu\u0308\u0300", "绿", "1. lǜ"])
def test_marks_digits_and_characters_name_the_same_syllable(written):
    (prompt,) = parse_prompts(written)
    assert (prompt.pinyin, prompt.vowel, prompt.tone) == ("lǜ", "v", 4)


def test_vowels_are_strict_finals():
    prompts = parse_prompts("zi1 shi2, liu3\ngui4 lun2 ju3 yue4 wu3 yi1")
    assert " ".join(each.vowel for each in prompts) == "ii ii iou uei uen v ve u i"


def test_vowels_agree_with_the_labels_that_the_models_learn(corpora):
    with (corpora / "tokens" / "index.csv").open(encoding="utf-8") as file:
        vowels = {row["syllable"]: row["vowel"] for row in csv.DictReader(file)}
    assert [each.vowel for each in parse_prompts("\n".join(vowels))] == list(vowels.values())


@pytest.mark.parametrize("text", ["好 hào", "hao4\t好", "Character;Pinyin;Tone\n好;hao;4"])
def test_pinyin_beside_a_character_chooses_its_reading(text):
    assert parse_prompts(text) == [Prompt("好", "hào", "ao", 4)]


def test_a_neutral_or_absent_tone_expects_none():
    assert [each.tone for each in parse_prompts("ma\nma5\n吗")] == [None] * 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ma1\n你好\n", "line 2: prompt is '你好'. Write one syllable"),
        ("mǎ2", "prompt is 'mǎ2'"),
        ("ma7", "prompt is 'ma7'"),
        ("pinyin,tone\nma1,2", "line 2: tone is '2'"),
        ("pinyin,repetitions\nma1,0", "repetitions is '0'"),
    ],
)
def test_a_doubtful_prompt_names_its_line(text, message):
    with pytest.raises(TonelarkError, match=message):
        parse_prompts(text)


@given(st.integers(0, 1000), st.integers(1, 5))
def test_a_shuffled_schedule_is_balanced_repeatable_and_never_repeats_itself(seed, repetitions):
    prompts = parse_prompts("yi1 yi2 wu3")
    takes = schedule(prompts, repetitions, ["plain", "clear"], seed)
    assert takes == schedule(prompts, repetitions, ["plain", "clear"], seed)
    assert [take.style for take in takes] == sorted(["plain", "clear"] * 3 * repetitions)[::-1]
    assert set(Counter(takes).values()) == {repetitions}
    assert all(one != other for one, other in pairwise(takes))


def test_a_lists_own_style_and_repetitions_win():
    takes = schedule(parse_prompts("pinyin,style,reps\nyi1,clear,1\nwu3,,"), 2, ["plain"])
    assert [(t.text, t.style) for t in takes] == [("wǔ", "plain"), ("wǔ", "plain"), ("yī", "clear")]


def test_an_endless_schedule_is_refused_at_once():
    with pytest.raises(TonelarkError, match="limit is 10,000"):
        schedule(parse_prompts("yi1"), repetitions=10**9)


def test_a_style_typed_in_two_ways_is_one_style():
    prompts = parse_prompts("pinyin,style\nyi1,clear\nwu3,CLEAR.\ne4,clear (slow)")
    assert [each.style for each in prompts] == ["clear", "clear", "clear (slow)"]
