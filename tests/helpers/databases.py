"""Real databases. The two servers are those that ``.ci/databases`` starts on loopback."""

import os
import sqlite3
from contextlib import closing, contextmanager

import pytest

_SERVERS = {"postgres": "OCCAMKIT_TEST_POSTGRES_PORT", "mysql": "OCCAMKIT_TEST_MARIADB_PORT"}

# Each database with its own dialect, and those that run SQL without one.
TARGETS = [
    *((each, each) for each in ("sqlite", "duckdb", "postgres", "mysql")),
    *((each, None) for each in ("sqlite", "duckdb", "postgres")),
]


class QueryFailed(Exception):
    """Whatever a database raised for a ``SELECT``."""


def _connect(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        return pytest.importorskip("duckdb").connect(config={"threads": 1})
    if not (port := os.environ.get(_SERVERS[dialect])):
        pytest.skip(f"needs a server, whose port is in {_SERVERS[dialect]}; see .ci/databases")
    where = {"host": "127.0.0.1", "port": int(port), "user": "test"}
    if dialect == "postgres":
        database = pytest.importorskip("pg8000").connect(database="postgres", **where)
        database.autocommit = True  # So that the table outlives a query that fails.
        return database
    connect = pytest.importorskip("pymysql").connect
    return connect(database="test", charset="utf8mb4", ssl_disabled=True, **where)


def _selecting(cursor):
    def select(expressions, setting=None):
        """``setting`` is a statement that changes the session first."""
        if setting:
            cursor.execute(setting)
        try:
            cursor.execute(f"SELECT {expressions} FROM t ORDER BY place")
            return [tuple(row) for row in cursor.fetchall()]
        except Exception as error:
            raise QueryFailed(str(error)) from error

    return select


@contextmanager
def table_in(dialect, types, rows):
    """A function that selects expressions from these rows. ``types`` has the columns' by name."""
    quote, slot = "`" if dialect == "mysql" else '"', "%s" if dialect in _SERVERS else "?"
    columns = (f"{quote}{name.replace(quote, quote * 2)}{quote} {types[name]}" for name in types)
    with closing(_connect(dialect)) as database:
        cursor = database.cursor()
        charset = "CHARACTER SET utf8mb4" * (dialect == "mysql")
        cursor.execute(f"CREATE TEMPORARY TABLE t (place INT, {', '.join(columns)}) {charset}")
        values = ", ".join([f"({', '.join([slot] * (len(types) + 1))})"] * len(rows))
        cells = [cell for place, row in enumerate(rows) for cell in (place, *row)]
        cursor.execute(f"INSERT INTO t VALUES {values}", cells)
        yield _selecting(cursor)


@contextmanager
def detected_by_duckdb(path):
    """Like ``table_in``, for a CSV file whose types DuckDB guesses. It has a column ``place``."""
    with closing(_connect("duckdb")) as database:
        database.execute("CREATE TABLE t AS FROM read_csv(?)", [str(path)])
        yield _selecting(database)


@contextmanager
def written_by_pandas(dialect, frame):
    """Like ``table_in``, for a frame with a column ``place``, in SQLite or DuckDB."""
    with closing(_connect(dialect)) as database:
        if dialect == "sqlite":
            frame.to_sql("t", database, index=False)
        else:
            database.register("t", frame)
        yield _selecting(database.cursor() if dialect == "sqlite" else database)
