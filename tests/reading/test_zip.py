"""A zip of one table is that table. Any other zip is refused, with the reason."""

import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from occamkit import compare, select

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({name: RNG.choice(["thé", "café"], 60) for name in ("label", "a", "b")})
MISTAKES = {name: int((TABLE[name] != TABLE["label"]).sum()) for name in "ab"}
CSV = TABLE.to_csv(index=False).encode()


def workbook():
    buffer = io.BytesIO()
    TABLE.to_excel(buffer, index=False, engine="xlsxwriter")
    return buffer.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def mistakes(found):
    return {row["name"]: row["mistakes"] for row in found.to_dict()["table"]}


CONTENTS = {
    "t.csv": CSV,
    "t.txt": TABLE.to_csv(index=False, sep="\t").encode("cp1252"),
    "t.json": TABLE.to_json(orient="records").encode(),
    "t.jsonl": TABLE.to_json(orient="records", lines=True).encode(),
    "t.parquet": TABLE.to_parquet(),
    "t.xlsx": workbook(),
}
BESIDE = {
    "nothing": {},
    "macOS": {"out/": b"", "out/.DS_Store": b"\0\1", "__MACOSX/out/._t.csv": b"\0\5\26\7"},
    "documents": {"README.md": b"# Results", "LICENSE": b"MIT"},
}


@pytest.mark.parametrize("beside", BESIDE)
@pytest.mark.parametrize("name", CONTENTS)
def test_a_zip_of_one_table_is_that_table(name, beside, write):
    path = write(zipped({**BESIDE[beside], f"out/{name}": CONTENTS[name]}), "results.zip")
    assert mistakes(select(path)) == MISTAKES


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_a_zip_streams(name, method, write):
    found = select(write(zipped({name: CONTENTS[name]}, method), "t.zip"), stream=True)
    assert mistakes(found) == MISTAKES


def test_a_zip_on_standard_input(cli, monkeypatch):
    data = zipped({"t.parquet": CONTENTS["t.parquet"]})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert cli("select", "-", "--json").json["winner"]["mistakes"] == min(MISTAKES.values())


def test_what_pandas_zips_is_fitted_and_verified(cli, write):
    write(CSV, "plain.csv")
    TABLE.to_csv("t.zip", index=False)
    assert cli("fit", "t.zip", "--depth", "1", "--out", "m.json").status == 0
    assert cli("verify", "m.json", "plain.csv").status == 0
    assert cli("predict", "m.json", "t.zip").out == cli("predict", "m.json", "plain.csv").out


def test_zips_in_a_folder_are_named_without_their_endings(write):
    write(zipped({"x.bin": b"\0", "y.bin": b"\0"}), "runs/backup.zip")
    for name in "ab":
        own = TABLE[["label", name]].rename(columns={name: "prediction"})
        own.to_csv(f"runs/{name}.csv.zip", index_label="id")
    assert mistakes(select("runs")) == MISTAKES
    assert compare("runs/a.csv.zip", "runs/b.csv.zip").rows == len(TABLE)


def edited(data, offset, value):
    """With other bytes in the archive's listing of its one member."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + value + data[at + len(value) :]


ONE = zipped({"t.csv": CSV})
BOMB = zipped({"t.csv": b"\0" * 2**24})
BAD = {
    "several": (zipped({"a.csv": CSV, "b.csv": CSV}), "2 files: 'a.csv', 'b.csv'. Unpack"),
    "no table": (zipped({"README.md": b"x", "out/": b""}), "holds no table"),
    "encrypted": (edited(ONE, 8, b"\1"), "'t.csv' is encrypted"),
    "bomb": (BOMB, "1,000 times its size"),
    "bomb in a zip": (zipped({"t.xlsx": zipped({"xl/a.xml": b" " * 2**24})}), "1,000 times"),
    "bomb that understates its size": (edited(BOMB, 24, b"\0\1\0\0"), "damaged"),
    "bzip2": (zipped({"t.csv": CSV}, zipfile.ZIP_BZIP2), "another method"),
    "gzip inside": (zipped({"t.csv.gz": b"\x1f\x8b"}), "itself an archive"),
    "truncated": (ONE[:-30], "truncated"),
    "wrong checksum": (edited(ONE, 16, b"\0\0\0\0"), "damaged"),
    "a fault in the table": (zipped({"t.csv": json.dumps({"a": 1}) + "\n{"}), "line 2"),
}


@pytest.mark.parametrize("command", ["select", "fit"])
@pytest.mark.parametrize("kind", BAD)
def test_other_zips_are_refused(kind, command, cli, write):
    data, cause = BAD[kind]
    assert cli(command, write(data, "results.zip")).refused("results.zip", cause)
