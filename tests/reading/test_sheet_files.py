"""A sheet as a stored file: what it survives, and that nothing typed in it is lost."""

import csv
import gzip
import io
import subprocess
import sys
import zipfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import occamkit
from occamkit.errors import OccamError
from occamkit.reading.sheets import files
from occamkit.reading.sheets.entries import KEY, PLAN, Form, Question
from occamkit.reading.sheets.files import FileStore, is_sheet, sheet_in
from occamkit.reading.sheets.plan import LabelPlan
from occamkit.reading.sheets.respelling import is_same, may_have_become

STORED = Path(__file__).parents[1] / "stored"
ANSWERS, JUDGED = STORED / "sheet-answers.csv", STORED / "sheet-judged.csv"
FORM = Form(LabelPlan(kind="gate", table="0", seed=0, old="a", new="b"), ("label",), ("x", "y"))
GATE = ("better", 26, 1, pytest.approx(0.1772015544))
either_format = pytest.mark.parametrize("ending", [".csv", ".xlsx"])


def rows_of(path):
    if path.suffix == ".xlsx":
        rows = openpyxl.load_workbook(path).worksheets[0].values
        return [["" if cell is None else cell for cell in row] for row in rows]
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def saved(path, rows, encoding="utf-8", delimiter=","):
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"}) as book:
            page = book.add_worksheet()
            for n, row in enumerate(rows):
                page.write_row(n, 0, row)
    else:
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def gate(sheet):
    found = occamkit.compare(ANSWERS, labels=sheet)
    return found.verdict, found.fixed, found.broken, found.gain_at_least


def begun(path, count=3):
    store = FileStore(path)
    store.add(FORM, [Question(f"k{n}", f"r{n}", {"text": f"t{n}"}) for n in range(count)])
    return store


def labels_in(path):
    return [entry.labels[0] for entry in sheet_in(path).entries]


def with_cell(rows, row, column, text):
    rows = [[*each] for each in rows]
    rows[row][column] = text
    return rows


def without(rows, column):
    return [row[:column] + row[column + 1 :] for row in rows]


def only_sorted(rows, *columns):
    moved = [rows[0], *sorted(rows[1:])]
    return [
        [(other if j in columns else row)[j] for j in range(len(row))]
        for row, other in zip(rows, moved, strict=True)
    ]


@pytest.mark.parametrize("name", ["sheet-gate.csv", "sheet-gate.xlsx"])
def test_a_stored_gate_gives_its_result(name):
    assert gate(STORED / name) == GATE


def test_a_stored_pick_gives_its_result():
    found = occamkit.select(ANSWERS, labels=STORED / "sheet-pick.csv").to_dict()
    assert (found["winner"]["name"], found["winner"]["mistakes"]) == ("v2", 2)
    assert found["certificate"]["upper"] == pytest.approx(0.2861876143)


def test_a_stored_sheet_of_marks_gives_its_result():
    found = occamkit.compare(JUDGED, old="v1", new="v2", people=STORED / "sheet-judge.csv")
    assert (found.verdict, found.labelled) == ("better", 30)
    assert found.gain_at_least == pytest.approx(0.1325620101)


@pytest.mark.parametrize("kind", ["gate", "pick", "judge"])
def test_the_digest_the_keys_and_the_draw_are_as_they_were(tmp_path, kind):
    stored = sheet_in(STORED / f"sheet-{kind}.csv")
    plan, labels = stored.plan, {entry.id: entry.labels for entry in stored.entries}

    def ask(row):
        given = labels.get(row["id"], [None])
        return dict(zip(["v1", "v2"], given, strict=True)) if kind == "judge" else given[0]

    table, out = JUDGED if kind == "judge" else ANSWERS, tmp_path / "again.csv"
    given = {"old": plan.old, "new": plan.new, "budget": plan.budget, "seed": plan.seed}
    occamkit.label(table, ask, out=out, **given)
    assert sheet_in(out).plan == plan
    fixed = slice(plan.random)  # Any rows may be steered, so a sheet does not depend on how.
    again = [each[:3] for each in sheet_in(out).entries[fixed]]
    assert again == [each[:3] for each in stored.entries[fixed]]


HARMLESS = {
    "saved again": lambda rows: rows,
    "sorted": lambda rows: [rows[0], *sorted(rows[1:])],
    "sorted with its header": sorted,
    "a title": lambda rows: [["Labels", "March", "2026"], [], *rows],
    "columns reversed": lambda rows: [row[::-1] for row in rows],
    "notes": lambda rows: [["mark for later", "", *rows[0]], *(["a", "b", *r] for r in rows[1:])],
    "a note below": lambda rows: [*rows, ["Total", "30 rows"]],
    "empty rows": lambda rows: [rows[0], [], *rows[1:9], [""] * 5, *rows[9:]],
    "ids as numbers": lambda rows: [rows[0], *([int(r[0]), *r[1:]] for r in rows[1:])],
    "no ids": lambda rows: without(rows, 0),
    "no keys": lambda rows: [rows[0], *([*r[:3], "", r[4]] for r in rows[1:])],
    "capitals": lambda rows: [[name.upper() for name in rows[0]], *rows[1:]],
    "a text corrected": lambda rows: with_cell(rows, 1, 1, rows[2][1]),
    "stacked": lambda rows: [*with_cell(rows, 1, 2, ""), *(row[::-1] for row in rows)],
    "a row added by hand": lambda rows: [*rows[:-1], rows[-1][:3]],
}


@either_format
@pytest.mark.parametrize("change", HARMLESS)
def test_it_survives(tmp_path, ending, change):
    rows = HARMLESS[change](rows_of(STORED / "sheet-gate.csv"))
    assert gate(saved(tmp_path / f"s{ending}", rows)) == GATE


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "ascii"])
def test_any_dialect_is_read_and_written(tmp_path, encoding, delimiter):
    path = saved(tmp_path / "s.csv", rows_of(STORED / "sheet-gate.csv"), encoding, delimiter)
    assert is_sheet(path)
    assert gate(path) == GATE
    before = sheet_in(path).entries
    for old, new in ("+other", "é"), ("é", "猫"):
        assert FileStore(path).write("k12", [new], [old])
        assert sheet_in(path).entries == [before[0]._replace(labels=(new,)), *before[1:]]


def test_files_that_were_joined_or_packed_are_read(tmp_path):
    data = (STORED / "sheet-gate.csv").read_bytes()
    for name, content in ("s.csv", data * 2), ("s.csv.gz", gzip.compress(data)):
        (tmp_path / name).write_bytes(content)
        assert gate(tmp_path / name) == GATE


FAULTS = {
    "4: the plan has been emptied": lambda rows: with_cell(rows, 3, 4, ""),
    "2: the plan has been altered": lambda rows: with_cell(rows, 1, 4, rows[1][4][:-1]),
    "2: this row has another plan": lambda rows: with_cell(
        rows, 1, 4, rows[1][4].replace("30", "31")
    ),
    "1: the column 'label' is missing": lambda rows: without(rows, 2),
    "1: the column 'occamkit key' is missing": lambda rows: without(rows, 3),
    "1: the column 'occamkit plan' is missing": lambda rows: without(rows, 4),
    "1: 2 columns are named 'label'": lambda rows: with_cell(rows, 0, 1, "label"),
    "1: this is a row of a sheet, but the header": lambda rows: rows[1:],
    "32: the cells of this row have shifted": lambda rows: [*rows, ["", *rows[1]]],
    "32: this row has a label, but neither": lambda rows: [*rows, ["", "", "billing"]],
    "32: .* has no id 'new'": lambda rows: [*rows, ["new", "", "billing"]],
    "32: conflicting labels": lambda rows: [*rows, with_cell(rows, 1, 2, "billing")[1]],
    r"\d+: the id is .* If only some": lambda rows: only_sorted(rows, 0, 1, 2),
    r"\d+: .* belongs to another row": lambda rows: only_sorted(rows, 1, 2),
}


@either_format
@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named_with_its_place(tmp_path, ending, message):
    path = saved(tmp_path / f"s{ending}", FAULTS[message](rows_of(STORED / "sheet-gate.csv")))
    with pytest.raises(OccamError, match=f"s{ending}, (line|row) {message}"):
        gate(path)


@either_format
def test_marks_stay_with_their_candidate_in_any_order_of_columns(tmp_path, ending):
    rows = rows_of(STORED / "sheet-judge.csv")
    marks = {row[0]: {"v1": row[2], "v2": row[3]} for row in rows[1:]}
    opened = [rows[0], *([*row[:2], "", *row[3:]] for row in rows[1:-5])]
    path = saved(tmp_path / f"s{ending}", [row[::-1] for row in opened])
    table = pl.read_csv(JUDGED, infer_schema=False).select("id", "question", "v2", "v1")
    occamkit.label(table, lambda row: marks[row["id"]], out=path)
    assert [row[::-1] for row in rows_of(path)] == rows


@pytest.mark.parametrize(
    ("own", "found"),
    [
        *[("007", "7"), ("1.10", "1,1"), ("1e5", "1.00E+05"), ("true", "TRUE"), ("true", "WAHR")],
        *[("1234567890123", "1.23457E+12"), ("12345678901234567891", "12345678901234500000")],
        *[("1-2", "2-Jan"), ("3.5", "03. Mai"), ("SEPT2", "2-Sep"), ("1/2", "2026-01-02")],
        *[("2024-01-15T10:20:30", "1/15/2024 10:20"), ("13:30", "1:30:00 PM"), ("5%", "0.05")],
        *[("+49123", "49123"), ("猫-1", "?-1"), ("é1", "Ã©1"), ("-a", "'-a"), ("1,000", "1000")],
    ],
)
def test_what_a_spreadsheet_does_to_an_id_is_allowed(own, found):
    assert is_same(own, found) or may_have_become(own, found)


@pytest.mark.parametrize(
    ("own", "found"),
    [
        *[("7", "8"), ("img_12", "img_13"), ("1234567890123", "1234567890124"), ("1-2", "3-Jan")],
        *[("2024-01-05", "2024-05-01"), ("2024-01-05", "1/6/2024"), ("true", "FALSE")],
        *[("猫-1", "?-2"), ("1234567890123", "1.23459E+12"), ("12", "12-Jan")],
        ("猫猫", "2-Jan"),
    ],
)
def test_another_id_is_not(own, found):
    assert not is_same(own, found)
    assert not may_have_become(own, found)


@pytest.mark.parametrize(
    ("classes", "respelled", "ending"),
    [
        (["1", "2"], "1.0", ".csv"),
        (["true", "false"], True, ".xlsx"),
        (["1-2", "3-5"], "2-Jan", ".csv"),
        (["1-2", "3-5"], datetime(2026, 1, 2), ".xlsx"),
    ],
)
def test_a_respelled_label_is_its_class(tmp_path, classes, respelled, ending):
    table = {"id": [f"r{n}" for n in range(100)], "a": classes * 50, "b": classes * 50}
    table["a"][:20] = [classes[1]] * 20
    path = tmp_path / "first.csv"
    occamkit.label(table, lambda row: classes[0], old="a", new="b", out=path)
    header, *rows = rows_of(path)
    path = saved(tmp_path / f"s{ending}", [header, *([r[0], respelled, *r[2:]] for r in rows)])
    assert occamkit.compare(table, labels=path).fixed == 10


@either_format
def test_text_stays_text(tmp_path, ending):
    texts = ["=1+1", "+ve", "007", "https://example.org", "#N/A", 'a,"b"\nc;', "a\x1bb", "_x0041_"]
    store = FileStore(path := tmp_path / f"s{ending}")
    shown = [*texts, "\0" + "😀" * 40_000]
    questions = [Question(f"k{n}", text, {"=text": text}) for n, text in enumerate(shown)]
    store.add(replace(FORM, choices=tuple(texts)), questions)
    for n, text in enumerate(texts):
        assert store.write(f"k{n}", [text], [""])
    assert labels_in(path) == [*texts, ""]
    assert store.read() == sheet_in(path)
    assert len(rows_of(path)[-1][1].encode("utf-16-le")) <= 2 * 32_767
    if ending == ".csv":
        assert not any(cell.startswith(("=", "+")) for row in rows_of(path) for cell in row)
    else:
        cells = [cell for page in openpyxl.load_workbook(path) for row in page for cell in row]
        assert {(c.data_type, c.number_format) for c in cells if c.value} == {("s", "@")}
    with pytest.raises(OccamError, match="too long"):
        store.write("k8", ["x" * 40_000], [""])


def test_a_workbook_offers_the_classes_on_every_label_cell(tmp_path):
    form = replace(FORM, choices=tuple(f"class, number {n}" for n in range(1000)))
    for n in range(2):
        FileStore(tmp_path / "s.xlsx").add(form, [Question(f"k{n}", "r", {"text": "word " * 99})])
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    page = book.worksheets[0]
    (rule,) = page.data_validations.dataValidation
    ((title, cells),) = book.defined_names[rule.formula1].destinations
    assert [cell.value for (cell,) in book[title][cells]] == [*form.choices, "?"]
    assert (str(rule.sqref), rule.showErrorMessage, page.freeze_panes) == ("C2:C3", False, "A2")
    assert page["B3"].alignment.wrap_text
    assert page.column_dimensions["B"].width == 70


@either_format
def test_shown_columns_never_pass_for_ours(tmp_path, ending):
    names = ["label", "ID", "mark for x", "", KEY, PLAN, "shown: label", "a", "A"]
    path = tmp_path / f"s{ending}"
    for n in range(2):
        FileStore(path).add(FORM, [Question(f"k{n}", "r", {name: f"({name})" for name in names})])
    assert [entry[:3] for entry in sheet_in(path).entries] == [(f"k{n}", "r", ("",)) for n in "01"]
    assert rows_of(path)[2][1:-3] == [f"({name})" for name in names]


@either_format
def test_a_write_changes_one_cell_and_only_if_it_is_as_expected(tmp_path, ending):
    store = begun(path := tmp_path / f"s{ending}")
    rows = [[*row, " note", "", "far"] for row in with_cell(rows_of(path), 1, 2, "typed")]
    saved(path, rows)
    assert not store.write("k0", ["x"], [""])
    assert not store.write("k9", ["x"], [""])
    assert store.write("k1", ["x"], [""])
    store.add(FORM, [Question("k1", "r1", {}), Question("k3", "r3", {"new": "n"})])
    assert [row[:8] for row in rows_of(path)[:-1]] == with_cell(rows, 2, 2, "x")
    assert labels_in(path) == ["typed", "x", "", ""]
    assert [*tmp_path.iterdir()] == [path]


def test_a_label_that_stands_twice_is_changed_in_both_rows(tmp_path):
    store = begun(path := tmp_path / "s.csv", 1)
    header, row = rows_of(path)
    saved(path, [header, row, *with_cell([row], 0, 2, "x") * 2])
    assert store.write("k0", ["y"], ["x"])
    assert labels_in(path) == ["", "y", "y"]


def test_a_workbook_keeps_formulas_pictures_and_other_worksheets(tmp_path):
    from matplotlib.image import imsave

    store = begun(path := tmp_path / "s.xlsx")
    imsave(tmp_path / "dot.png", [[0.0]])
    book = openpyxl.load_workbook(path)
    book["labels"]["F2"] = "=LEN(B2)"
    book.create_sheet("notes", 0)["B3"] = "ask about r2"
    book["notes"].add_image(openpyxl.drawing.image.Image(tmp_path / "dot.png"))
    book.save(path)
    assert store.write("k0", ["x"], [""])
    assert store.write("k1", ["y"], [""])
    book = openpyxl.load_workbook(path)
    assert (book["labels"]["F2"].value, book["notes"]["B3"].value) == ("=LEN(B2)", "ask about r2")
    assert "xl/media/image1.png" in zipfile.ZipFile(path).namelist()
    book["labels"]["C4"] = "=C3"
    book.save(path)
    with pytest.raises(OccamError, match="'labels', row 4: the label is the formula '=C3'"):
        store.write("k2", ["x"], [""])


def test_a_text_box_is_not_lost(tmp_path):
    begun(tmp_path / "s.csv")
    with xlsxwriter.Workbook(path := tmp_path / "s.xlsx") as book:
        page = book.add_worksheet()
        page.insert_textbox("H2", "a note")
        for n, row in enumerate(rows_of(tmp_path / "s.csv")):
            page.write_row(n, 0, row)
    store = FileStore(path)
    with pytest.raises(OccamError, match="has a text box"):
        store.write("k0", ["x"], [""])
    assert store.read().entries[0].labels == ("",)


def test_what_a_spreadsheet_saves_during_a_write_is_kept(tmp_path, monkeypatch):
    store = begun(path := tmp_path / "s.csv")
    typed = with_cell(rows_of(path), 3, 2, "typed")
    monkeypatch.setattr(files, "_check_closed", lambda _: saved(path, typed))
    assert store.write("k0", ["x"], [""])
    assert labels_in(path) == ["x", "", "typed"]


@pytest.mark.slow
@either_format
def test_processes_do_not_lose_each_others_labels(tmp_path, ending):
    begun(path := tmp_path / f"s{ending}", 90)
    script = (
        "import sys, pathlib; from occamkit.reading.sheets.files import FileStore\n"
        "store = FileStore(pathlib.Path(sys.argv[1]))\n"
        "for n in range(int(sys.argv[2]), 90, 3): assert store.write(f'k{n}', [sys.argv[2]], [''])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, path, n]) for n in "012"]
    assert [each.wait() for each in writers] == [0, 0, 0]
    assert labels_in(path) == [*"012"] * 30
    assert [*tmp_path.iterdir()] == [path]


@pytest.mark.parametrize(
    ("beside", "message"),
    [("~$s.xlsx", "open in Excel"), (".~lock.s.xlsx#", "open in Libre"), (None, "read-only")],
)
def test_a_sheet_that_is_open_or_read_only_is_not_written(tmp_path, beside, message):
    store = begun(path := tmp_path / "s.xlsx")
    if beside:
        (tmp_path / beside).touch()
    else:
        path.chmod(0o444)
    with pytest.raises(OccamError, match=message):
        store.write("k0", ["x"], [""])
    assert labels_in(path) == ["", "", ""]


@either_format
@pytest.mark.parametrize("content", [b"", b"id,label\n1,my occamkit key\n", b"PK\x03\x04\0\xff"])
def test_another_file_is_no_sheet_and_is_not_touched(tmp_path, ending, content):
    (path := tmp_path / f"s{ending}").write_bytes(content)
    assert not is_sheet(path)
    assert sheet_in(path) is None
    with pytest.raises(OccamError, match="is no sheet of labels"):
        begun(path)
    assert path.read_bytes() == content


def test_ordinary_tables_and_other_paths_are_no_sheets(tmp_path):
    pl.DataFrame({"id": [1], "label": ["x"]}).write_parquet(tmp_path / "labels.parquet")
    saved(tmp_path / "labels.xlsx", [["id", "label"], [1, "x"]])
    for name in "labels.parquet", "labels.xlsx", "absent.csv", ".", "x" * 5000:
        assert sheet_in(tmp_path / name) is None


def test_a_new_sheet_has_a_known_ending_and_a_bom(tmp_path):
    with pytest.raises(OccamError, match=r"must end in \.csv or \.xlsx"):
        FileStore(tmp_path / "s.ods")
    assert begun(tmp_path / "new" / "S.CSV").path.read_bytes().startswith(b"\xef\xbb\xbf")
