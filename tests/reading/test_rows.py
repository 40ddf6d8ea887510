"""What the rows are: the shapes of JSON, several files, ids, and cells that shift."""

import json

import pandas as pd
import polars as pl
import pytest
from support import mistakes, serious

from occamkit import OccamError, select

FRAME = pd.DataFrame({"label": list("xyyxx"), "a": list("xxyyx"), "b": list("xyyyx")})
RIGHT = {"a": 2, "b": 1}
RECORDS = FRAME.to_dict("records")
MARKS = {
    name: {f"t{n}": row[name] == row["label"] for n, row in enumerate(RECORDS)} for name in "ab"
}
SHAPES = {
    **{
        how: json.loads(FRAME.to_json(orient=how)) for how in ("columns", "index", "split", "table")
    },
    "lists": FRAME.to_dict("list") | {"run": "monday"},
    "wrapped": {"config": {"seed": 1}, "tags": ["x"], "rows": RECORDS},
    "wrapped twice": {"run": {"rows": RECORDS}, "version": 2},
    "columns beside records": FRAME.to_dict("list") | {"models": [{"name": "a", "score": 0.5}]},
    "keyed": MARKS,
    "keyed and wrapped": {"results": MARKS},
    "keyed records": {
        name: {key: {"resolved": mark, "cost": 0.5} for key, mark in marks.items()}
        for name, marks in MARKS.items()
    },
    "an array each": {
        name: [{"id": key, "correct": mark} for key, mark in marks.items()]
        for name, marks in MARKS.items()
    },
}


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_shapes_of_json(shape, indent, write):
    cells = "marks" if "keyed" in shape or "each" in shape else None
    found = select(write(json.dumps(SHAPES[shape], indent=indent), "t.json"), cells=cells)
    assert (found.rows, mistakes(found)) == (5, RIGHT)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"a": 0.9, "b": 0.8}, "no table"),
        ({"resolved": ["t1", "t2"], "failed": ["t3"]}, "no table"),
        ({"train": RECORDS, "test": RECORDS}, "training rows"),
        ({"val": RECORDS, "test": RECORDS}, "splits"),
        ({"old": RECORDS, "new": RECORDS, "n": 5}, "several arrays"),
    ],
)
def test_json_is_never_a_table_of_one_row(document, cause, cli, write):
    assert cli("select", write(json.dumps(document), "t.json"), "--cells", "marks").refused(cause)


def test_json_that_may_be_keyed_by_example_is_asked_about(cli, write):
    by_example = pd.DataFrame(MARKS).to_dict("index")
    assert cli("select", write(json.dumps(by_example)), "--cells", "marks").refused("--transpose")
    assert mistakes(select("table.csv", cells="marks", transpose=True)) == RIGHT
    nested = {
        key: {name: {"score": int(x)} for name, x in row.items()} for key, row in by_example.items()
    }
    assert cli("select", write(json.dumps(nested)), "--cells", "marks").refused("--id candidate")
    assert mistakes(select("table.csv", cells="marks", id="candidate", long="id,score")) == RIGHT


def test_long_keys_are_not_repeated_for_every_cell(cli, write):
    line = json.dumps({"label": 1, "k" * 300: {"a": 1}})
    assert cli("select", write(f"{line}\n{line}\n")).refused("line 1", "200 characters")


def save_parts(write, names, ids=None, **more):
    for n, name in enumerate(names):
        part = pl.DataFrame(
            {"a": ["pass", "fail", "pass"], "b": ["pass", "pass", ["pass", "fail"][n]]}
        )
        extra = {key: pl.Series(cells[n]) for key, cells in more.items()}
        part = part.with_columns(**extra, **({"id": pl.Series(ids[n])} if ids else {}))
        write(part.select(part.columns[:: 1 - 2 * n]).write_csv(), f"runs/{name}")
    return "runs"


@pytest.mark.parametrize(
    ("names", "columns", "cause"),
    [
        (["birds.csv", "rocks.csv"], {"question": ["123", "456"]}, "'question' is '4'"),
        (["birds.csv", "rocks.csv"], {"subject": ["bbb", "rrr"]}, "'subject' is 'r'"),
        (["birds.csv", "rocks.csv"], {"ids": ["123", "123"], "prompt": ["xyz", "uvw"]}, "'prompt'"),
        (["birds.csv", "rocks.csv"], {"ids": ["123", "345"]}, "'3' is in more than one"),
        (["results1.csv", "results2.csv"], {}, "are numbered"),
        (["train.csv", "test.csv"], {"ids": ["123", "456"]}, "training rows"),
        (["trainset.csv", "holdout.csv"], {"ids": ["123", "123"]}, "training rows"),
        (["train_out.csv", "out.csv"], {"ids": ["123", "456"]}, "training rows"),
        (["train/x.csv", "validation/x.csv"], {}, "training rows"),
    ],
)
def test_files_that_may_hold_other_examples_are_asked_about(names, columns, cause, cli, write):
    folder = save_parts(
        write, names, **{key: [*map(list, cells)] for key, cells in columns.items()}
    )
    assert cli("select", folder).refused(cause, "--files parts")
    found = select(folder, files="parts")
    assert (found.rows, mistakes(found)) == (6, RIGHT)


def test_the_user_can_say_that_files_are_candidates(write):
    folder = save_parts(write, ["results1.csv", "results2.csv"])
    assert select(folder, files="candidates").candidates == 4


def test_each_candidate_may_have_its_own_prompt(write):
    for name in "ab":
        write(f"id,prompt,correct\n1,{name} one,pass\n2,{name} two,fail\n", f"runs/{name}.csv")
    assert mistakes(select("runs")) == {"a": 1, "b": 1}


@pytest.mark.parametrize("stem", ["data_", "chunk-", "batch"])
def test_numbered_parts_are_parts(stem, write):
    assert mistakes(select(save_parts(write, [f"{stem}0.csv", f"{stem}1.csv"]))) == RIGHT


def test_training_parts_are_not_streamed_with_the_test_parts(write):
    for n, split in enumerate(["train", "test"]):
        write(f"id,a\n{n},pass\n", f"runs/{split}-00000-of-00001.csv")
    with pytest.raises(OccamError, match="training rows"):
        select("runs", stream=True)


def test_hive_folders_give_their_columns(tmp_path):
    wide = FRAME.replace("x", "x/ é").reset_index(names="id")
    wide.to_parquet(tmp_path / "lr=0.1", partition_cols=["label"])
    long = wide.melt(["id", "label"], var_name="model", value_name="prediction")
    long.to_parquet(tmp_path / "long", partition_cols=["model", "label"])
    assert mistakes(select(tmp_path / "lr=0.1")) == mistakes(select(tmp_path / "long")) == RIGHT


def test_an_id_may_span_columns(cli, write):
    table = write("task,n,a\nx/1,2,pass\nx,1/2,fail\ny,2,pass\nx/1,2,fail\nx,1/2,fail\ny,2,pass\n")
    for flags in ["--id", "task,n"], ["--id", "task", "--id", "n"]:
        found = cli("select", table, *flags, "--json").json
        assert (found["rows"], found["winner"]["mistakes"]) == (3, 1.5)


def test_conflicting_labels_are_blamed_on_their_column(cli, write):
    table = write("id,model,gold,prediction\n1,a,x,x\n1,b,y,x\n")
    ran = cli("select", table)
    assert ran.refused("line 3", "column 'gold'")
    assert "'prediction'" not in ran.err


@pytest.mark.parametrize("shifted", [[0], [5], range(70), [99]])
def test_a_surplus_cell_is_not_dropped_because_it_is_empty(shifted, cli, write):
    rows = [f"{n},{'this, or that' if n in shifted else 'this'},x,x,\n" for n in range(100)]
    assert cli("select", write("id,question,label,a,notes\n" + "".join(rows))).refused("cells")


@pytest.mark.parametrize("block", [50, 2**21])
@pytest.mark.parametrize(
    "questions", [['"Hey" by whom?', "b", "c"], ['"open', "b", 'shut"'], ['"', '""x', 'a "b" c']]
)
def test_plain_tsv_has_no_quoting(questions, block, write, monkeypatch):
    monkeypatch.setattr("occamkit.reading.formats.source.Source.blocks.__defaults__", (block,))
    rows = [f"{n}\t{question}\tx\t{'xy'[n == 1]}\n" for n, question in enumerate(questions * 9)]
    found = select(write("id\tnotes\tlabel\ta\n" + "".join(rows)))
    assert (found.rows, found.winner.mistakes) == (27, 1)


@pytest.mark.parametrize("line", [2, 300_000])
def test_one_stray_byte_does_not_respell_the_file(line, cli, write):
    rows = [b"label,a,notes\n", *["été,ÉTÉ,\n".encode()] * 300_000]
    rows[line - 1] = b"hiver,hiver,it\x92s\n"
    assert cli("select", write(b"".join(rows))).refused(f"line {line}:", "--encoding")


@pytest.mark.slow
@pytest.mark.parametrize("start", ['{"a": "', "a,b\n"])
def test_a_line_past_the_limit_is_refused(start, cli, write):
    assert cli("select", write(start + ("x" * 99 + ",") * 660_000)).refused("64 MB")


def test_a_header_may_end_in_thousands_of_empty_cells(write):
    assert select(write("label,a" + "," * 16_000 + "\n" + "x,x\n" * 5000)).rows == 5000


def test_files_whose_keys_are_in_another_order_are_not_matched_by_position(cli, write):
    write("bench_id,correct\n1,pass\n2,fail\n", "runs/a.csv")
    write("bench_id,correct\n2,pass\n1,pass\n", "runs/b.csv")
    found = cli("compare", "runs/a.csv", "runs/b.csv", "--fail-on", "worse", "--json").json
    assert (found["rows"], found["fixed"], found["broken"]) == (2, 1, 0)


@pytest.mark.parametrize("ids", [None, [[0, 1, 2]] * 2])
def test_files_with_the_same_candidates_and_nothing_else_are_refused(ids, write):
    folder = save_parts(write, ["law.csv", "maths.csv"], ids)
    assert serious(select, folder) == "files"
    assert mistakes(select(folder, files="parts")) == RIGHT


def test_numbered_files_on_the_same_examples_are_candidates(write):
    labels = "xyyxxxyxyyxyyyxxyxxy"
    for size in 16, 32:
        write(
            "label,pred\n" + "".join(f"{y},{y if size == 16 else 'x'}\n" for y in labels),
            f"runs/batch_{size}.csv",
        )
    assert mistakes(select("runs")) == {"batch_16": 0, "batch_32": 10}


def test_each_candidate_may_have_a_folder_of_parts(write):
    for name, marks in ("gpt-3.5", ["fail", "fail"]), ("gpt-4", ["pass", "fail"]):
        for n, mark in enumerate(marks):
            write(f"id,correct\nq{n},{mark}\nr{n},pass\n", f"runs/{name}/part-{n}.csv")
    found = select("runs")
    assert (found.rows, mistakes(found)) == (4, {"gpt-3.5": 2, "gpt-4": 1})


def test_long_parts_may_restart_their_ids(write):
    for name in "law", "maths":
        write("id,model,correct\n1,a,pass\n1,b,fail\n2,a,fail\n2,b,fail\n", f"runs/{name}.csv")
    found = select("runs", files="parts")
    assert (found.rows, mistakes(found)) == (4, {"a": 2, "b": 4})


def test_punctuation_in_windows_text_is_no_stray_byte(write):
    assert select(write("label,a,notes\nx,x,“café”—or « thé »\n".encode("cp1252"))).rows == 1


def test_columns_inside_an_object_are_tried_too(write):
    document = {"label": [*FRAME.label], "a": [*FRAME.a], "more": {"b": [*FRAME.b]}}
    assert mistakes(select(write(json.dumps(document)))) == {"a": 2, "more.b": 1}


def test_an_index_that_pandas_saved_in_json_marks_repeats(write):
    twice = pd.concat([FRAME, FRAME]).to_json(orient="split")
    assert mistakes(select(write(twice))) == RIGHT


@pytest.mark.parametrize(
    "names",
    [
        ["chunk_128.csv", "chunk_256.csv"],
        ["model=a/out.csv", "model=b/out.csv"],
        ["self_training/test.csv", "base/test.csv"],
    ],
)
def test_a_file_for_each_model_without_ids(names, write):
    for name, said in zip(names, "xy", strict=True):
        write(
            f"label,predicted_label,model_type\nx,x,{said}\nx,{said},{said}\ny,y,{said}\n",
            f"runs/{name}",
        )
    found = select("runs")
    assert (found.rows, sorted(mistakes(found).values())) == (3, [0, 1])


def test_files_with_the_same_labels_are_not_stacked_for_their_own_ids(cli, write):
    for name in "ab":
        rows = "".join(f"{name}{n},{y},x\n" for n, y in enumerate("xyyxxxyxyyxyyyxxyxxy"))
        write("uuid,label,said\n" + rows, f"runs/{name}.csv")
    assert cli("select", "runs").refused("--ignore uuid")
    assert select("runs", ignore="uuid").rows == 20
