"""Write the tables of docs/guide-models.md into a folder.

The rows are scikit-learn's copy of the UCI "Breast Cancer Wisconsin (Diagnostic)" data, by William
H. Wolberg, W. Nick Street and Olvi L. Mangasarian. The last five are kept apart, without their
diagnosis, to stand for new patients.

    python examples/guides/breast_cancer.py cancer
"""

import sys
from pathlib import Path

import polars as pl
from sklearn.datasets import load_breast_cancer

NEW_ROWS = 5


def main(folder):
    data = load_breast_cancer()
    names = [name.replace(" ", "_") for name in data.feature_names]
    table = pl.DataFrame(data.data, schema=names).with_row_index("id", offset=1)
    diagnosis = pl.Series("diagnosis", data.target_names[data.target].tolist())
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in {
        "patients.csv": table.with_columns(diagnosis).head(-NEW_ROWS),
        "new.csv": table.tail(NEW_ROWS),
    }.items():
        rows.write_csv(folder / name)
        print(f"Wrote {(folder / name).as_posix()}: {len(rows)} rows.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
