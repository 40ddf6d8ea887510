"""The binarisation that the reference optima use. It looks at all rows, so it certifies nothing."""

import numpy as np
import polars as pl


def q8(path):
    """The tests and class numbers of a table whose last column is the label."""
    *columns, label = pl.read_csv(path, infer_schema_length=None).get_columns()
    tests = []
    for column in columns:
        if column.dtype.is_numeric():
            values = column.drop_nulls().sort()
            tests += [column <= values[i * (len(values) - 1) // 8] for i in range(1, 8)]
        else:
            tests += [column == level for level in column.drop_nulls().unique().sort()]
        tests.append(column.is_null())
    tests = np.array([test.fill_null(False).to_numpy() for test in tests])
    return tests, np.unique(label.to_numpy(), return_inverse=True)[1]
