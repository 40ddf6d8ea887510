"""Files as people really save them give the clean file's result, or a message."""

import csv
import gzip
import io
import json
import subprocess
import sys
import unicodedata
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SHARED_DATA, shared

from occamkit import select
from occamkit.errors import TableError
from occamkit.reading.formats import csv as delimited
from occamkit.reading.formats.detect import read_grid
from occamkit.reading.formats.json import parse_json_lines
from occamkit.reading.formats.source import Source
from occamkit.reading.formats.writing import csv_text
from occamkit.reading.lexicon import Lexicon
from occamkit.reading.options import ReadOptions

CLEAN = """id,label,small,größer
1,café,café,café
2,tea,café,tea
3,tea,tea,tea
4,café,tea,café
5,tea,tea,café
6,café,café,café
"""
ROWS = [line.split(",") for line in CLEAN.splitlines()]


def result(*tables, **options):
    found = select(list(tables), **options)
    return found.rows, found.tried, found.table


def cells_of(grid):
    return [grid.words.gather(grid.row(row)).to_list() for row in range(grid.rows)]


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


def workbook(sheets, top=0, left=0):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"strings_to_numbers": True}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(top + number, left, row)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    pl.read_csv(CLEAN.encode()).write_parquet(buffer)
    return buffer.getvalue()


OBJECTS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-le": CLEAN.encode("utf-16-le"),
    "utf-16-be": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Results for March\n\n" + CLEAN,
    "title with a comma": "Results, March\n" + CLEAN,
    "padded titles": "Results,,,\nExported:,2024-03-01,,\n,,,\n" + CLEAN,
    "comments": "# by hand, twice, in March, 2024\n# more\n" + CLEAN + "# end\n",
    "numpy header": "# " + CLEAN,
    "empty rows": CLEAN.replace("3,", "\n,,,\n3,") + ",,,\n\n",
    "header again": CLEAN.replace("3,", "id,label,small,größer\n3,"),
    "empty columns": each_line(lambda line: "," + line.replace(",", ",,", 1) + ","),
    "trailing delimiters on rows": CLEAN.replace("\n", ",\n").replace("größer,", "größer"),
    "unnamed index": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "unnamed ids": CLEAN.replace("id,", ","),
    "total row": CLEAN + "Total,,4,5\n",
    "accuracy rows": CLEAN + "Correct,,4,5\n,Accuracy,67%,83%\n",
    "uncaptioned accuracy": CLEAN + ",,0.67,0.83\n",
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": each_line(lambda line: '"' + line.replace(",", '","') + '"'),
    "spaces around quotes": each_line(lambda line: '"' + line.replace(",", '" , "') + '"'),
    "letter case": CLEAN.replace("id,label", "ID,Label").replace("3,tea,tea", "3,TEA,Tea"),
    "normal form": unicodedata.normalize("NFD", CLEAN[:40]) + CLEAN[40:],
    "numbers": CLEAN.replace(",café,café\n", ',1.0,"1"\n').replace("café", "1").replace("tea", "0"),
    "thousands": CLEAN.replace("café\n", '"1,200"\n').replace("café", "1200").replace("tea", "7"),
    "decimal commas": CLEAN.replace(",", ";")
    .replace("café\n", "1.200\n")
    .replace("café", "1200")
    .replace("tea\n", "0,50\n")
    .replace("tea", "0,5"),
    "parquet": parquet(),
    "xlsx": workbook({"Results": ROWS, "Empty": []}),
    "xlsx with a title": workbook({"S": [["Results"], [], *ROWS, ["Total", "", 4, 5]]}, 2, 1),
    "json lines": "".join(json.dumps(each) + "\r\n\n" for each in OBJECTS),
    "json lines, gzip": gzip.compress("\n".join(map(json.dumps, OBJECTS)).encode()),
    "json array": json.dumps(OBJECTS, indent=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result(form, write):
    assert result(write(FORMS[form], "variant")) == result(write(CLEAN))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["windows-1252", "gzip", "parquet", "xlsx"])
def test_standard_input(form, write):
    command = [sys.executable, "-m", "occamkit", "select", "-", "--json"]
    out = subprocess.run(command, input=FORMS[form], capture_output=True, check=True).stdout
    assert json.loads(out)["table"] == select(write(CLEAN)).to_dict()["table"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("stream", [False, True])
def test_the_encoding_is_named_unless_it_is_utf_8_however_late_it_shows(encoding, stream, write):
    text = "label,BMI\n" + "tea,tea\n" * 300_000 + "café,CAFÉ\n"
    found = select(write(text.encode(encoding)), stream=stream)
    assert found.winner.mistakes == 0
    assert ("Its encoding is Windows-1252." in found.reading) == (encoding == "cp1252")
    assert ("encoding" in found.reading) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["shift-jis", "koi8-r", "utf-16-le", "utf-8"])
def test_a_given_encoding_is_used(encoding, cli, write):
    table = write("label,да\nя,Я\nю,ю\n".encode(encoding))
    found = cli("select", table, "--encoding", encoding, "--json").json
    assert (found["winner"]["name"], found["winner"]["mistakes"]) == ("да", 0)
    assert "да" in cli("fit", table, "--encoding", encoding, "--json").json["columns"]


def test_a_wrong_or_unknown_encoding_is_refused(cli, write):
    table = write(CLEAN.replace("größer", "large").encode("cp1252"))
    assert cli("select", table, "--encoding", "utf-8").refused("line 2", "--encoding")
    for name in "klingon", "hex", "":
        assert cli("select", table, "--encoding", name).refused("--encoding is a name")


def test_cells_that_never_repeat_read_back(write):
    rows = [[f"a,{n}", f"{n}.5"] for n in range(3000)]
    path = write("id,x\n" + "".join(f'"{a}",{x}\n' for a, x in rows))
    grid = read_grid(Source("t", path), ReadOptions())
    assert grid.words.gather(grid.column(0)).to_list() == [a for a, _ in rows]
    assert grid.words.gather(grid.column(1)).to_list() == [x for _, x in rows]


def test_the_csv_spectrum_reads_exactly():
    paths = sorted(shared("csv/csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        grid = read_grid(Source(path.name, path), ReadOptions())
        expected = json.loads((SHARED_DATA / "csv" / "json" / f"{path.stem}.json").read_bytes())
        rows = [dict(zip(grid.names, row, strict=True)) for row in cells_of(grid)]
        assert rows == (expected if isinstance(expected, list) else [expected]), path.name


cells = st.sampled_from(["0", "1", "", "x"]) | st.text('ab1 ,;|\t"\r\né#', max_size=5).map(
    str.strip
)
tables = st.integers(3, 6).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=30)
)


@pytest.mark.slow
@settings(max_examples=300)
@given(
    tables,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]),
    st.sampled_from(["", "A title", "# a comment"]),
    st.booleans(),
)
def test_random_tables_in_random_dialects_read_back(
    tmp_path_factory, table, delimiter, end, quoting, encoding, title, packed
):
    header = ["id", *(f"model {j}" for j in range(len(table[0])))]
    rows = [[str(n), *row] for n, row in enumerate(table)]
    text = title and title + end
    for row in header, *rows:
        line = io.StringIO(newline="")
        csv.writer(line, delimiter=delimiter, quoting=quoting).writerow(row)
        text += line.getvalue().removesuffix("\r\n") + end
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes(gzip.compress(text.encode(encoding)) if packed else text.encode(encoding))
    grid = read_grid(Source("random", path), ReadOptions())
    assert (grid.names, cells_of(grid)) == (header, rows)


@pytest.mark.slow
@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(["1,0\n", "1,0\r\n", '"a\n,""",b\n', "1", ",", '"', "\r", "\n", "é"])),
    st.integers(1, 40),
)
def test_the_fast_splitter_agrees_with_the_csv_module_at_any_block_size(parts, size):
    text = "id,b\n" + "".join(parts)

    def read(size, splitter):
        blocks = (text[start : start + size] for start in range(0, len(text), size))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(delimited, "split_rows", splitter)
            try:
                grid = delimited.parse_delimited(
                    "t", blocks, ReadOptions(delimiter=",", header_line=1)
                )
                return cells_of(grid), grid.lines.tolist()
            except TableError as error:
                return str(error)

    assert read(size, delimited.split_rows) == read(len(text), lambda *_: None)


json_values = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text('a"\\\n\ud800é', max_size=4)
) | st.sampled_from([1e-5, 1e-4, 1e15, 1e16, -1.5e-7, 10**30, "null", [1, "a"]])


@pytest.mark.slow
@settings(max_examples=300)
@given(st.lists(st.dictionaries(st.sampled_from("abc"), json_values, min_size=1), min_size=1))
def test_json_lines_hold_what_the_json_module_reads(rows):
    def text(cell):
        if isinstance(cell, str):
            return cell.encode(errors="backslashreplace").decode()
        return "" if cell is None or cell != cell else json.dumps(cell)

    grid = parse_json_lines("t", iter("\r\n".join(map(json.dumps, rows))))
    assert cells_of(grid) == [[text(row.get(name)) for name in grid.names] for row in rows]
    assert grid.lines.tolist() == list(range(1, len(rows) + 1))
    assert set(grid.names) == set().union(*rows)


def zipped(content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", content)
    return buffer.getvalue()


BAD = {
    "truncated gzip": (lambda: FORMS["gzip"][:-12], "truncated"),
    "truncated xlsx": (lambda: FORMS["xlsx"][:-200], "truncated"),
    "truncated parquet": (lambda: FORMS["parquet"][:-20], "truncated"),
    "another zip": (lambda: zipped("<text/>"), "not a readable xlsx"),
    "old excel": (lambda: b"\xd0\xcf\x11\xe0\0\0", "Save it as xlsx"),
    "binary": (
        lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)),
        "line 1: this is binary",
    ),
    "a NUL": (lambda: CLEAN.replace("5,tea", "5,t\0ea"), "line 6: this is binary"),
    "broken json line": (lambda: '{"a": "pass"}\n{"a": "pa\n', "line 2: broken JSON"),
    "json line of another shape": (
        lambda: '{"a": "pass"}\n[1]\n',
        "line 2: expected a JSON object",
    ),
    "deep json": (lambda: '{"a": 1}\n{"a": ' + "[" * 10**5, "line 2: JSON is nested more than 100"),
    "unclosed quote": (lambda: CLEAN.replace("3,tea", '3,"tea'), "line 4: a quote opens"),
    "unclosed in the header": (lambda: CLEAN.replace("small", '"small'), "line 1: a quote opens"),
    "unclosed, long file": (
        lambda: CLEAN + '7,"tea\n' + "8,a,b,c\n" * 10**6,
        "line 8: a quote opens",
    ),
    "long cell": (lambda: CLEAN + "7,tea,tea," + "x" * 2**21 + "\n", "line 8: a cell is longer"),
    "endless line": (lambda: CLEAN + "x" * 2**23, "line 8: a cell is longer"),
    "long json cell": (
        lambda: json.dumps({"a": "x" * 2**21}) + "\n{}",
        "line 1, column 'a': a cell is longer",
    ),
    "too many columns": (lambda: "a," * 1_000_001 + "\n1\n", "1,000,000 columns"),
    "gzip bomb": (lambda: gzip.compress(b"\n" * 2**24), "1,000 times its size"),
    "zip bomb": (lambda: zipped(" " * 2**22), "1,000 times its size"),
    "stray cell": (lambda: zipped("<row><c r='XFD1048576'><v>1</v></c></row>"), "scattered"),
    "no header": (lambda: "1,0,1\n0,0,1\n", "no header"),
    "two delimiters": (lambda: "a,b;c\n1,0;1\n", "--delimiter"),
    "two sheets": (
        lambda: workbook({"One": ROWS, "Two": ROWS}),
        "'One', 'Two'. Choose one with --sheet",
    ),
    "short header": (lambda: "label,a\n1,x,x\n2,y,x\n", "line 2: this row has 3 cells"),
}


@pytest.mark.parametrize("form", BAD)
def test_bad_files_get_one_message(form, cli, write):
    make, cause = BAD[form]
    assert cli("select", write(make(), "input.dat")).refused("input.dat", cause)


def test_flags_settle_what_is_ambiguous(write):
    clean = result(write(CLEAN))
    assert result(write(workbook({"One": ROWS[:3], "Two": ROWS})), sheet="two") == clean
    assert result(write("Run 3,model,by,hand\n" + CLEAN), header_line=2) == clean
    assert result(write(CLEAN.replace(",", " ")), delimiter="space") == clean


def test_an_ambiguous_number_of_bits_needs_the_decimal_mark(cli, write):
    flags = [
        "select",
        write(CLEAN),
        "--bits",
        write("name;bits\nsmall;1,024\ngrößer;2\n", "bits.csv"),
    ]
    assert cli(*flags).refused("bits.csv, line 2", "--decimal")
    for mark, bits in (",", 1.024), (".", 1024):
        table = cli(*flags, "--decimal", mark, "--json").json["table"]
        assert {row["name"]: row["bits"] for row in table}["small"] == bits


def test_progress_rises_to_the_whole_file(write):
    shares = []
    select(write("label,a\n" + "tea,tea\n" * 600_000), progress=shares.append)
    assert len(shares) > 2
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_written_csv_holds_no_formula():
    table = pl.DataFrame({"=1+1": ["@x", "+1", "-2+3", None], "b": [-1, 2, 3, 4]})
    assert csv_text(table) == "'=1+1,b\n'@x,-1\n+1,2\n'-2+3,3\n,4\n"


@pytest.mark.parametrize(("decimal", "exact"), [(None, False), (",", True)])
def test_class_numbers_mean_what_any_words_would(decimal, exact):
    words = pl.Series([*map(str, range(120)), "999999", "7", "1000"])
    quick, slow = (vars(of(words, decimal, exact)) for of in (Lexicon.of, Lexicon._of_any))
    for found in quick, slow:
        found["key"] = found["key"][:, None] == found["key"]
    np.testing.assert_equal(quick, slow)


def test_a_tab_inside_quotes_is_no_delimiter(write):
    path = write('a,b,c,d\n0,0,"1\r\t""","1\r\t1"\n')
    assert list(read_grid(Source("table", path), ReadOptions()).names) == list("abcd")


def test_cells_of_several_lines_do_not_choose_the_delimiter(write):
    grid = read_grid(
        Source("t", write('id,a,b\n0,"x;\ny","x;\ny"\n1,"x;\ny","x;\ny"\n')), ReadOptions()
    )
    assert (grid.names, grid.rows) == (["id", "a", "b"], 2)
