"""What the cells mean, which columns are candidates, and how rows are joined and repeated."""

import numpy as np
import pandas as pd
import pytest
from support import codes, most_failures

from occamkit import select
from occamkit.reading.logs.attempts import Log, LoggedAttempt
from occamkit.theory.dirichlet import dirichlet_bound

WIDE = "id,label,a,b\nq1,x,x,x\nq2,y,x,y\nq3,y,y,y\nq4,x,y,y\n"
MARKS = "id,a,b\nq1,1,1\nq2,0,1\nq3,1,1\nq4,0,0\n"


def summary(found):
    return found.rows, found.tried, {row.name: row.mistakes for row in found.table}


CLEAN = (4, 2, {"a": 2, "b": 1})


def with_column(table, name, cells):
    return "".join(
        f"{line},{cell}\n" for line, cell in zip(table.split(), [name, *cells], strict=True)
    )


def as_marks(right, wrong):
    return MARKS.replace(",1", f",{right}").replace(",0", f",{wrong}")


@pytest.mark.parametrize("words", ["PASS fail", "correct Incorrect", "✓ ✗", "✔️ ❌"])
def test_words_that_can_only_be_marks_need_no_flag(words, write):
    assert summary(select(write(as_marks(*words.split())))) == CLEAN
    labelled = with_column(as_marks(*words.split()), "label", "xyyx")
    assert summary(select(write(labelled))) == CLEAN


@pytest.mark.parametrize(
    "words", ["1 0", "1.0 0.0", "TRUE false", "Yes no", "100% 0%", '"1,000" "0,000"']
)
def test_other_marks_are_refused_until_the_user_says(words, cli, write):
    right, wrong = words.split()
    table = "id,a,b\nq1,R,R\nq2,W,R\nq3,R,R\nq4,W,W\n"
    assert cli("select", write(table.replace("R", right).replace("W", wrong))).refused("--cells")
    assert summary(select("table.csv", cells="marks")) == CLEAN
    assert (
        summary(select(write(table.replace("R", wrong).replace("W", right)), cells="losses"))
        == CLEAN
    )


def test_predictions_are_never_read_as_marks_beside_their_labels(cli, write):
    table = write(with_column(MARKS, "label", "0101"))
    assert cli("select", table, "--cells", "marks").refused("--ignore label")
    assert summary(select(table, cells="marks", ignore="label")) == CLEAN


@pytest.mark.parametrize("word", ["", "NA", "n/a", "NaN", "-", "?", "#N/A"])
def test_missing_values_are_mistakes_and_missing_labels_are_skipped(word, write):
    found = select(write(WIDE.replace("q4,x,y,y", f"q4,x,{word},{word}")))
    assert (summary(found), codes(found)) == (CLEAN, ["missing"])
    assert "2 missing results" in found.warnings[0].message
    found = select(write(WIDE + f"q5,{word},x,y\n"))
    assert (summary(found), codes(found)) == (CLEAN, ["unlabelled"])


def test_none_is_a_class_where_labels_and_predictions_use_it(write):
    found = select(write(WIDE.replace("y", "None")))
    assert (summary(found), codes(found)) == (CLEAN, [])
    assert summary(select(write(WIDE + "q5,,,\n"))) == CLEAN


def test_labels_that_differ_only_in_case_are_reported_and_can_be_kept_apart(write):
    table = write(WIDE.replace("y", "X"))
    assert "merged-labels" in codes(select(table))
    assert summary(select(table, exact_labels=True)) == CLEAN


def test_a_prediction_that_is_no_label_at_all_is_pointed_out():
    found = select({"a": ["x", "y"] * 4 + ["x."]}, ["x", "y"] * 4 + ["x"])
    assert (found.winner.mistakes, codes(found)) == (1, ["not-a-label", "missing"])


def test_long_numbers_stay_distinct():
    assert select({"a": ["9007199254740993"]}, ["9007199254740992"]).winner.mistakes == 1


@pytest.mark.parametrize(("table", "cells"), [(WIDE, None), (MARKS, "marks")])
@pytest.mark.parametrize(
    ("name", "column", "tried"),
    [
        ("Question", ["Is it a bird?", "Or a plane?", "x", "Why?"], 2),
        ("when", ["2024-01-01", "2024-01-02 10:00", "3/1/2024", "4 Jan 2024"], 2),
        ("Latency (s)", [0.2, 0.31, 0.9, 0.4], 2),
        ("b_latency_ms", [200, 310, 1, 400], 2),
        ("chatty", ["I think it is x", "I think it is y", "It may be y", "I do not know"], 3),
        ("mystery", [12.5, 3.25, 7.5, 9.75], 3),
    ],
)
def test_columns_that_are_no_candidates_are_left_out(table, cells, name, column, tried, write):
    found = select(write(with_column(table, name, column)), cells=cells)
    assert (summary(found), codes(found)) == ((4, tried, CLEAN[2]), ["left-out"])
    assert repr(name) in found.warnings[0].message
    assert summary(select("table.csv", cells=cells, ignore=name)) == CLEAN


@pytest.mark.parametrize("options", [{"ignore": "B"}, {"candidates": ["a"]}])
def test_a_real_candidate_that_is_left_out_still_counts(options, write):
    assert summary(select(write(WIDE), **options)) == (4, 2, {"a": 2})


def test_a_left_out_candidate_keeps_its_place_in_an_order_prior(write):
    whole = select(write(WIDE), prior="dyadic")
    assert select("table.csv", prior="dyadic", ignore="a").winner.bits == whole.winner.bits > 1


@pytest.mark.parametrize(
    ("name", "column"), [("prompt", "xyyy"), ("crashed", [""] * 4), ("odd", "zzzz")]
)
def test_poor_or_oddly_named_candidates_stay(name, column, write):
    assert select(write(with_column(WIDE, name, column))).candidates == 3


def test_a_class_named_like_a_total_stays(write):
    assert select(write("label,a\n1,1\n2,2\naverage,average\n")).rows == 3


@pytest.mark.parametrize("last", ["2,3", "0.5,0.75"])
def test_an_uncaptioned_total_is_known_by_its_arithmetic(last, write):
    found = select(write(f"a,b\n1,1\n0,1\n1,1\n0,0\n{last}\n"), cells="marks")
    assert (summary(found), codes(found)) == (CLEAN, ["total-row"])


LONG = "q1,a,x,x q2,a,x,y q3,a,y,y q4,a,y,x q4,b,y,x q3,b,y,y q2,b,y,y q1,b,x,x"


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("id,candidate,value,label", {}),
        ("Question ID,Model,Prediction,Gold", {}),
        ("id,who,said,label", {"long": "who,said"}),
    ],
)
def test_long_tables(header, options, write):
    assert summary(select(write("\n".join([header, *LONG.split()])), **options)) == CLEAN


def test_a_row_that_a_candidate_lacks_is_its_mistake(write):
    found = select(write("id,candidate,value\n1,a,pass\n2,a,pass\n3,a,fail\n2,b,pass\n"))
    assert summary(found) == (3, 2, {"a": 1, "b": 2})
    assert "2 missing results as mistakes, for 'b'" in found.warnings[0].message


def test_transposed_tables(write):
    table = "model,q1,q2,q3,q4,accuracy\nlabel,x,y,y,x,\na,x,x,y,y,0.5\nb,x,y,y,y,0.75\n"
    assert summary(select(write(table), transpose=True)) == CLEAN
    table = "model,temperature,extra,q1,q2,q3,q4\na,0.7,1,1,0,1,0\nb,0,1,1,1,1,0\n"
    assert summary(select(write(table), transpose=True, cells="marks", ignore="extra")) == CLEAN


FILES = {
    "runs/a.csv": "id,label,prediction,latency\nq1,x,x,1.5\nq2,y,x,2.5\nq3,y,y,0.5\nq4,x,y,0.1\n",
    "runs/b.jsonl": "\n".join(
        f'{{"id": "q{n}", "prediction": "{said}"}}' for n, said in zip("4321", "yyyx", strict=True)
    ),
}


def test_files_are_joined_by_id_and_not_by_position(write):
    paths = [write(content, name) for name, content in FILES.items()]
    write("Not a table", "runs/README.md")
    assert summary(select(paths)) == summary(select("runs")) == CLEAN
    assert summary(select("runs", ignore="a")) == (4, 2, {"b": 1})


def test_labels_may_have_a_file_of_their_own(write):
    write("id,answer_key\nq4,x\nq3,y\nq2,y\nq1,x\n", "runs/key.csv")
    write("id,a,b\nq1,x,x\nq2,x,y\nq3,y,y\nq4,y,y\n", "runs/both.csv")
    assert summary(select("runs", label="answer_key")) == CLEAN


def test_files_without_ids_are_joined_by_position_with_a_warning(write):
    write("result\npass\nfail\npass\nfail\n", "runs/a/out.csv")
    write("result\npass\npass\npass\nfail\n", "runs/b/out.csv")
    found = select("runs")
    assert (summary(found), codes(found)) == (CLEAN, ["by-position"])


@pytest.mark.parametrize(
    ("files", "flags", "causes"),
    [
        ([WIDE + "q2,x,x,x\n"], "", ["0.csv, line 6", "conflicting labels", "line 3"]),
        ([WIDE, "id,label,c\nq1,x,x\nq2,x,x\n"], "", ["1.csv, line 3", "conflicting labels"]),
        ([WIDE, "label,c\nx,x\ny,x\ny,x\nx,x\n"], "", ["1.csv has no ids"]),
        ([WIDE, "id,label,c\nr1,x,x\nr2,y,x\n"], "", ["shares no id"]),
        ([WIDE + ",x,x,x\n"], "", ["line 6", "no id"]),
        ([MARKS.replace("q2,0", "q2,1.5")], "--cells marks", ["line 3, column 'a'", "[0,1]"]),
        ([MARKS.replace("q2,0", "q2,-0.1")], "--cells marks", ["line 3", "'-0.1'"]),
        (["id,a\n1,85\n2,40\n"], "--cells marks", ["line 2", "[0,1]"]),
        (["id,model,score\n1,a,1\n1,b,2\n"], "--cells marks", ["line 3, column 'score'"]),
        ([as_marks("pass", "fail").replace("q2,fail", "q2,oops")], "", ["line 3", "'oops'"]),
        (["model,q1,q2\na,1,0\nb,1,1\nc,0,0\n"], "--cells marks", ["--transpose"]),
        (["id,who,ok\n1,a,1\n1,b,0\n2,a,1\n2,b,1\n"], "--cells marks", ["'who'", "--long"]),
        (["x,y,z\npass,fail,pass\n"], "", ["--label y or --cells marks"]),
        ([",q,model,result\n0,x,a,pass\n1,x,b,pass\n2,y,a,fail\n3,y,b,pass\n"], "", ["--id"]),
        (["case_id,a\nx,pass\nx,pass\ny,fail\ny,pass\n"], "", ["'case_id'", "--group"]),
        (["id,model,label,correct\n1,a,0,0\n1,b,0,1\n"], "", ["--cells marks"]),
        (["id,label,correct\n1,0,0\n2,1,1\n"], "", ["--cells marks"]),
        (
            ["id,model,metric,value\n1,a,x,0\n1,a,y,1\n2,a,x,0\n2,a,y,1\n"],
            "--cells marks",
            ["'metric'"],
        ),
        (["q0,pass,fail\nq1,pass,pass\n"], "", ["no header"]),
        ([WIDE], "--ignore aa", ["Nearest names: 'a'"]),
        ([WIDE], "--ignore a,b", ["no candidates"]),
        ([WIDE], "--task sums", ["evaluation logs"]),
        ([MARKS.replace("q2,0", "q2,0.5")], "--cells marks --rule mdl", ["does not apply"]),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(files, flags, causes, cli, write):
    paths = [write(content, f"{n}.csv") for n, content in enumerate(files)]
    assert cli("select", *paths, *flags.split()).refused(*causes)


def test_ids_in_a_log_are_compared_exactly(write, monkeypatch):
    attempts = [LoggedAttempt(id, "a", 1.0, "log") for id in ("a", " a", "1", "1.0")]
    monkeypatch.setattr(
        "occamkit.reading.layout.read.read_logs", lambda *_: Log("log", ["a"], attempts)
    )
    assert select(write("")).rows == 4


def test_even_repeats_are_averaged(write):
    found = select(write(MARKS + "q1,0,1\nq2,0,1\nq3,1,0\nq4,0,0\n"), cells="marks")
    assert summary(found) == (4, 2, {"a": 2.5, "b": 1.5})
    assert found.certificate.method == "dirichlet"
    counts, losses = np.array([[2.0, 1.0, 1.0]]), np.array([[0.0, 0.5, 1.0]])
    (upper,) = dirichlet_bound(counts, counts * losses, losses, -np.log([0.05 / 2]))
    assert found.certificate.upper == pytest.approx(upper)
    assert [rule for rule, name in found.picks.items() if name is None] == [
        "mdl",
        "nml",
        "mml",
        "map",
        "smp",
    ]


def test_each_candidate_has_its_own_repeats(write):
    table = "id,model,score 1,a,0 1,a,1 2,a,1 2,a,1 1,b,0 1,b,1 2,b,1 1,c,1 1,c,0"
    found = select(
        write(table.replace(" ", "\n")), cells="marks", accept=["repeats", "missing-decides"]
    )
    assert summary(found) == (2, 3, {"a": 0.5, "b": 1, "c": 1.5})
    assert "repeats of 'b' are" in found.warnings[0].message


def test_the_first_attempt_follows_its_number_and_not_the_file(write):
    found = select(write("id,attempt,a\n1,2,pass\n1,1,fail\n2,1,pass\n"))
    assert summary(found) == (2, 1, {"a": 1})


def test_retries_that_happen_to_be_even_are_not_averaged(write):
    found = select(write("id,a\n1,fail\n1,pass\n2,fail\n2,pass\n"), accept="repeats")
    assert (summary(found), codes(found)) == ((2, 1, {"a": 2}), ["repeats"])


def test_a_repeated_pandas_index_marks_repeats():
    assert select(pd.DataFrame({"a": [1, 1, 0, 0]}, index=list("xxyy")), cells="marks").rows == 2


def test_a_question_that_repeats_under_distinct_ids_is_one_example(write):
    table = "id,question,a\n1,p,pass\n2,p,fail\n3,q,pass\n4,q,pass\n"
    assert summary(select(write(table))) == (2, 1, {"a": 0.5})


def test_a_file_with_a_column_of_marks_is_one_candidate(write):
    for name, marks in ("a", "1010"), ("b", "1110"):
        rows = "".join(f"q{n},1,{mark},1\n" for n, mark in enumerate(marks))
        write("id,prediction,correct,valid_json\n" + rows, f"runs/{name}.csv")
    write("Ran twice.\nAll is well.\n", "runs/c.txt")
    found = select("runs", cells="marks")
    assert (summary(found), codes(found)) == (CLEAN, ["skipped-files", "left-out"])


def test_whole_rows_of_na_are_no_right_answers(write):
    found = select(write(WIDE + "q5,NA,NA,NA\n"))
    assert (summary(found), codes(found)) == (CLEAN, ["unlabelled"])
    found = select(write(WIDE.replace("y", "NA")))
    assert (summary(found), codes(found)) == (CLEAN, ["missing-as-class"])


def test_empty_rows_at_the_end_are_no_examples(write):
    found = select(write("a,b\npass,fail\n,\n,\n"))
    assert (found.rows, codes(found)) == (1, [])


def test_scores_with_odd_names_are_kept_or_counted(write):
    found = select(
        write("id,base,full_text,low_cost\n1,0.5,0.6,0.7\n2,0.9,0.8,0.6\n"), cells="marks"
    )
    assert (found.candidates, found.tried) == (2, 3)


@pytest.mark.parametrize(
    "table",
    [
        MARKS + "mean,0.5,0.75\nstd,0.5,0.43\n",
        MARKS + "Success rate,50%,75%\n",
        MARKS + "Bilanz,2,3\n",
        MARKS.replace("q1,", "Average,0.5,0.75\nq1,"),
        MARKS.replace("q4", "mean_value"),
    ],
)
def test_summary_rows_of_many_kinds(table, write):
    assert summary(select(write(table), cells="marks")) == CLEAN


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
def test_retrying_until_a_pass_cannot_lower_the_certificate():
    rng, failures = np.random.default_rng(0), 0
    for _ in range(100):
        tries = rng.geometric(0.5, 400)
        ids = np.repeat(np.arange(400), tries)
        passed = np.isin(np.arange(len(ids)), np.cumsum(tries) - 1)
        found = select({"id": ids, "a": passed}, cells="marks", accept="repeats")
        assert found.rows == 400
        failures += found.certificate.upper < 0.5
    assert failures <= most_failures(100, 0.05)


@pytest.mark.slow
@pytest.mark.usefixtures("remembered")
@pytest.mark.parametrize("kind", ["repeats", "partial credit", "rare partial credit"])
def test_certificates_for_scores_hold(kind):
    rng, trials, failures, naive = np.random.default_rng(0), 200, 0, 0
    for _ in range(trials):
        if kind == "repeats":  # Five attempts that nearly always agree.
            losses = np.repeat(rng.random((40, 8)) < 0.3, 5, axis=0) ^ (rng.random((200, 8)) < 0.01)
            table, truth = {"id": np.repeat(np.arange(40), 5), **dict(enumerate(losses.T))}, 0.304
            naive += (
                select(
                    losses, cells="losses", delta=0.2, estimate=False, accept="copied-rows"
                ).certificate.upper
                < truth
            )
        elif kind == "partial credit":
            table, truth = rng.beta(0.06, 0.14, (40, 8)), 0.3
        else:
            table, truth = rng.choice([0, 0.3, 1], (40, 8), p=[0.6986, 0.002, 0.2994]), 0.3
        failures += (
            select(table, cells="losses", delta=0.2, estimate=False).certificate.upper < truth
        )
    assert failures <= most_failures(trials, 0.2)
    assert kind != "repeats" or naive > most_failures(trials, 0.2)
