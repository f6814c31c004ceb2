import re

import pytest

from tonelark.errors import TonelarkError
from tonelark.languages import language
from tonelark.languages.english.dictionary import _dictionary, lookup
from tonelark.materials.passage import read_passage
from tonelark.materials.texts import built_in_passages

SPELLINGS = "sh SH,ee IY,oa OW,ai EY,oi OY,a AE,e EH,i IH,o AA,u AH,h HH,j JH,A EY,I AY,O OW"
SOUNDS = dict(each.split() for each in SPELLINGS.split(","))


def items(text, task):
    return [word.text for word in read_passage(text, task=task).words]


def sounds(text, task):
    pronounce = language("en").pronouncer({})
    return [
        [" ".join(pronounce(way).ways[0]) for way in (word.spoken, *word.also_spoken)]
        for word in read_passage(text, task=task).words
    ]


def shipped(task):
    return [read_passage(each.text, task=task) for each in built_in_passages() if each.task == task]


def sounded_out(word):
    long = re.sub("([aio])(.)e$", lambda vowel: vowel[1].upper() + vowel[2], word)
    return tuple(SOUNDS.get(each, each.upper()) for each in re.findall("sh|ee|oa|ai|oi|.", long))


@pytest.mark.parametrize(
    "text",
    [
        "cat\ndog\nsun\nhat\nsun\nbig",
        "cat dog sun\r\n\r\nhat sun big\r\n",
        "cat\tdog\tsun\t(3)\nhat\tsun\tbig\t(6)",
        "cat,dog, sun; hat,sun, big.",
        "1. cat\n2. dog\n3) sun\n4 hat\n5.sun\n(6) big",
        "a) cat\nb) dog\nc) sun\nd) hat\ne) sun\nf) big",
        "| cat | dog | sun |\n|---|---|---|\n| hat | sun | big |",
        "Word List A\nName: ______\ncat dog sun\nhat sun big\nPage 1",
        "Examples: go, me\n- cat\n- dog\n- sun\n- hat\n- sun\n- big",
        "# Week two\nRow 1: cat dog sun\nRow 2: hat sun big",
        ["cat dog", "", "sun hat sun big"],
    ],
)
def test_a_list_has_the_same_items_however_it_is_typed(text):
    assert items(text, "words") == ["cat", "dog", "sun", "hat", "sun", "big"]


def test_a_list_keeps_its_rows():
    passage = read_passage("I the and\nwas said", task="words")
    assert (passage.sentences, passage.syllables) == (["I the and", "was said"], [3, 2])


def test_letters_are_said_by_name():
    assert sounds("Letter names\na, I  Bb z. w 5", "letters") == [
        ["EY"],
        ["AY"],
        ["B IY"],
        ["Z IY", "Z EH D"],
        ["D AH B AH L Y UW"],
    ]
    with pytest.raises(TonelarkError, match="spaces or commas"):
        read_passage("abcdef", task="letters")


def test_a_nonsense_word_is_not_an_abbreviation_or_a_numeral():
    text = "feb dec nov rev sept VIX zup mib"
    assert read_passage(text, task="nonsense").language == "en"
    assert [ways[0].split()[::2] for ways in sounds("feb dec rev VIX", "nonsense")] == [
        ["F", "B"],
        ["D", "K"],
        ["R", "V"],
        ["V", "K"],
    ]
    assert read_passage(text, task="nonsense").syllables == [8]


def test_shipped_words_are_real_and_get_longer():
    lists = shipped("words")
    assert [len({word.text for word in each.words}) for each in lists] == [50] * 3
    assert all(lookup(word.text) for each in lists for word in each.words)
    assert sum(lists[0].syllables) < sum(lists[1].syllables) < sum(lists[2].syllables)


def test_each_shipped_form_has_every_letter():
    forms = [[word.text.lower() for word in each.words] for each in shipped("letters")]
    assert [(len(form), len(set(form))) for form in forms] == [(100, 26)] * 3


def test_shipped_nonsense_is_expected_as_it_is_spelt_and_sounds_like_no_word():
    lines, phones = _dictionary()
    plain = {code: phone.rstrip("012").replace("AO", "AA") for code, phone in phones.items()}
    real = {tuple(map(plain.get, line.partition(b" ")[2])) for line in lines.split(b"\n")}
    words = [word for each in shipped("nonsense") for word in each.words]
    assert len({word.text for word in words}) == 150
    pronounce = language("en").pronouncer({})
    for word in words:
        assert not lookup(word.text)
        assert pronounce(word.spoken).ways[0] == sounded_out(word.text)
        assert sounded_out(word.text) not in real
        assert word.syllables == 1
