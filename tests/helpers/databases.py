"""Real databases. The two servers are those that ``.ci/databases`` starts on loopback."""

import os
import sqlite3
from contextlib import closing, contextmanager

import pytest

_SERVERS = {"postgres": "OCCAMKIT_TEST_POSTGRES_PORT", "mysql": "OCCAMKIT_TEST_MARIADB_PORT"}


def _connect(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        return pytest.importorskip("duckdb").connect()
    if not (port := os.environ.get(_SERVERS[dialect])):
        pytest.skip(f"needs a server, whose port is in {_SERVERS[dialect]}; see .ci/databases")
    where = {"host": "127.0.0.1", "port": int(port), "user": "test"}
    if dialect == "postgres":
        return pytest.importorskip("pg8000").connect(database="postgres", **where)
    return pytest.importorskip("pymysql").connect(database="test", charset="utf8mb4", **where)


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

        def select(expressions):
            cursor.execute(f"SELECT {expressions} FROM t ORDER BY place")
            return [tuple(row) for row in cursor.fetchall()]

        yield select
