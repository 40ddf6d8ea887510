"""Text that is not Unicode is read in its own script, and Western text stays Western."""

import json
from pathlib import Path

import numpy as np
import pytest

from occamkit import select
from occamkit.models.storing import _checksum
from occamkit.reading.formats.source import Source

OTHER_SCRIPTS = [
    ("cp932", "陽性 陰性 不明"),
    ("cp932", "東京 大阪 名古屋 札幌"),
    ("cp932", "ネコ イヌ ウサギ"),
    ("cp932", "スイス デンマーク ポーランド"),
    ("cp932", "はい いいえ"),
    ("gbk", "正面 负面 中性"),
    ("gbk", "北京 上海 广州 深圳"),
    ("gbk", "小学校 体育 财经 科技"),
    ("cp1251", "кошка собака птица"),
    ("cp1251", "Москва Казань Омск"),
    ("cp1251", "Київ Львів Вінниця"),
]
WESTERN = [
    *("£5", "5 €", "£££", "25°C", "µg", "it’s", "“é”", "à", "•••", "10×15", "Foà", "Öl", "ÉÉN"),
    *("São João", "INSINÖÖRI", "Benítez", "AÇÃO", "größer", "MÄENPÄÄ", "Þórður", "créée"),
    *("äöüß", "ÅÄÖ"),
]


def table(words, rows, seed=0):
    pairs = np.random.default_rng(seed).choice(words, (rows, 2))
    return "label,a\n" + "".join(f"{label},{said}\n" for label, said in pairs)


def text_of(path):
    return "".join(Source(str(path), path).text())


@pytest.mark.parametrize("rows", [10, 20_000])
@pytest.mark.parametrize(("encoding", "words"), OTHER_SCRIPTS)
def test_other_scripts_are_read_as_written(encoding, words, rows, write):
    text = table(words.split(), rows)
    assert text_of(write(text.encode(encoding))) == text


@pytest.mark.parametrize("times", [1, 200])
@pytest.mark.parametrize("cell", WESTERN)
def test_signs_and_accents_stay_western(cell, times, write):
    text = table(["cat", "dog"], 50) + f"cat,{cell}\n" * times
    assert text_of(write(text.encode("cp1252"))) == text


@pytest.mark.parametrize("stream", [False, True])
def test_classes_that_differ_in_a_byte_like_letter_case_stay_apart(stream, write):
    """In Shift-JIS, these two end in the bytes of A and a."""
    text = "label,a\n" + "タイプア,タイプチ\nタイプチ,タイプチ\n" * 20
    found = select(write(text.encode("cp932")), stream=stream)
    assert found.winner.mistakes == 20
    assert "Its encoding is" in found.reading


@pytest.mark.parametrize("words", ["кошка собака", "正面 负面", "ネコ イヌ"])
@pytest.mark.parametrize("line", [2, 30])
def test_utf_8_with_a_stray_byte_is_not_taken_for_another_script(words, line, cli, write):
    lines = table(words.split(), 40).encode().splitlines(keepends=True)
    lines[line - 1] = b"it\x92s,a\n"
    assert cli("select", write(b"".join(lines))).refused(f"line {line}:", "--encoding")


PETS = "вид,label\n" + "\n".join(["кошка,yes", "птица,no", "я,yes"] * 40)


def test_a_model_reads_a_short_file_in_the_encoding_of_its_fit(cli, write):
    text = PETS.replace("вид", "kind")
    options = "--depth", "2", "--out", "m.json"
    cli("fit", write(with_noise(text).encode("cp1251")), *options)
    for encoding in "cp1251", "utf-8":
        ran = cli("predict", "m.json", write("kind\nя\n".encode(encoding), "new.csv"))
        assert (ran.out, "Warning" in ran.err) == ("prediction\nyes\n", False)


def with_noise(text):
    """With a column that tells the rows apart, and some labels changed."""
    rng = np.random.default_rng(0)
    header, *rows = text.splitlines()
    rows = [
        row.replace("no", "yes") if rng.random() < 0.2 else row for row in rng.permutation(rows)
    ]
    return "".join(f"{row}\n" for row in [header, *rows])


def test_a_model_that_took_its_file_for_western_still_does(cli, write):
    path = write(with_noise(PETS).encode("cp1251"))
    assert cli("fit", path, "--encoding", "cp1252", "--out", "m.json").status == 0
    expected = cli("predict", "m.json", path, "--encoding", "cp1252").out
    content = json.loads(Path("m.json").read_text())
    del content["encoding"], content["checksum"]
    write(json.dumps({**content, "checksum": _checksum(content)}), "m.json")
    assert cli("verify", "m.json", path).status == 0
    assert cli("predict", "m.json", path).out == expected
    assert {*expected.split()} == {"prediction", "yes", "no"}
