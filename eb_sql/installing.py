"""Store the macros in a DuckDB database, upgrade them, and take them out again.

Each macro of ours carries a comment with our version and a digest of its text. That tells it from
a user's own macro, and tells whether it needs replacing.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from os import PathLike
from typing import Any, Literal, NamedTuple, get_args

import duckdb

from eb_sql.errors import Error
from eb_sql.names import literal, quote
from eb_sql.templates import stored_macros

VERSION = "0.2.0"

Quantile = Literal["auto", "sql", "udf"]

# The macros in the current schema, and the temporary ones, which would hide them.
_EXISTING = """select distinct
    database_name = 'temp' as is_temporary,
    function_name as name,
    function_type = 'table_macro' as is_table,
    coalesce(comment, '') as comment
from duckdb_functions()
where
    not internal
    and function_type in ('macro', 'table_macro')
    and (
        database_name = 'temp'
        or (database_name = current_database() and schema_name = current_schema())
    )"""
_MARK = "eb_sql "


class _Macro(NamedTuple):
    is_table: bool
    comment: str
    definition: str = ""


def install(
    con: duckdb.DuckDBPyConnection, *, quantile: Quantile = "auto", downgrade: bool = False
) -> None:
    """Store the macros in the connection's current schema, replacing an older install.

    It happens in one transaction (yours, if one is open) and is safe to repeat. On a read-only
    database the macros are temporary. What is stored is pure SQL, and works in any client.

    Arguments:
        quantile: How this connection computes intervals: in "sql", with SciPy's "udf", or with
            whichever suits each posterior ("auto").
        downgrade: Replace macros installed by a newer version, which is otherwise refused.
    """
    if quantile not in get_args(Quantile):
        raise Error(f"quantile must be 'auto', 'sql' or 'udf', not {quantile!r}.")
    stored, temporary, users = _existing(con)
    if taken := sorted(users & _macros("sql").keys()):
        raise Error(_taken(taken[0]))
    versions = [macro.comment.split()[1] for macro in (*stored.values(), *temporary.values())]
    newest = max(versions, key=_ordinal, default=VERSION)
    if _ordinal(newest) > _ordinal(VERSION) and not downgrade:
        raise Error(_newer(newest))
    if quantile != "sql":
        from eb_sql import udf

        udf.register(con)

    schema = _writable_schema(con)
    kept = stored if schema is None else _macros("sql")
    overrides = {
        name: macro
        for name, macro in _macros(quantile).items()
        if name not in kept or kept[name].comment != macro.comment
    }
    with _transaction(con):
        if schema is not None:
            _change(con, schema, stored, kept)
        _change(con, _TEMPORARY, temporary, overrides)
        con.execute(f"set variable eb_sql_quantile = {literal(quantile)}")


def uninstall(con: duckdb.DuckDBPyConnection) -> None:
    """Drop what `install` made, and nothing else. A read-only database keeps its stored macros."""
    stored, temporary, _ = _existing(con)
    schema = _writable_schema(con)
    with _transaction(con):
        _change(con, _TEMPORARY, temporary, {})
        if schema is not None:
            _change(con, schema, stored, {})
        con.execute("reset variable eb_sql_quantile")


def connect(
    database: str | PathLike[str] = ":memory:",
    *,
    read_only: bool = False,
    config: dict[str, Any] | None = None,
    quantile: Quantile = "auto",
) -> duckdb.DuckDBPyConnection:
    """`duckdb.connect`, then `install`."""
    con = duckdb.connect(str(database), read_only=read_only, config=config or {})
    try:
        install(con, quantile=quantile)
    except BaseException:
        con.close()
        raise
    return con


def script() -> str:
    """The install as plain SQL, with the same refusals, for any DuckDB client."""
    macros = _macros("sql")
    check = f"""set variable eb_sql_check = (
select
    max(
        case
            when starts_with(comment, '{_MARK}')
            then
                case
                    when regexp_extract_all(split_part(comment, ' ', 2), '[0-9]+')::int[]
                        > {_ordinal(VERSION)}
                    then error(format({literal(_newer("{}"))}, split_part(comment, ' ', 2)))
                end
            when lower(name) in ({", ".join(map(literal, macros))})
            then error(format({literal(_taken("{}"))}, name))
        end
    )
from ({_EXISTING})
)"""
    creates = [step for name, macro in macros.items() for step in _create("", name, macro)]
    statements = ["begin", check, "reset variable eb_sql_check", *creates, "commit"]
    return f"-- eb_sql {VERSION}\n" + "".join(f"{statement};\n" for statement in statements)


_TEMPORARY = "temp.main."


@cache
def _macros(quantile: Quantile) -> dict[str, _Macro]:
    definitions = stored_macros(quantile)
    definitions["eb_sql_version"] = f"() as {literal(VERSION)}"
    return ({} if quantile == "sql" else _macros("sql")) | {
        name: _Macro(
            is_table=definition.partition(") as")[2].split()[0] == "table",
            comment=f"{_MARK}{VERSION} {sha256(definition.encode()).hexdigest()[:12]}",
            definition=definition,
        )
        for name, definition in definitions.items()
    }


def _existing(
    con: duckdb.DuckDBPyConnection,
) -> tuple[dict[str, _Macro], dict[str, _Macro], set[str]]:
    """Our stored macros, our temporary ones, and the names of the user's own."""
    stored: dict[str, _Macro] = {}
    temporary: dict[str, _Macro] = {}
    users = set()
    for is_temporary, name, is_table, comment in con.execute(_EXISTING).fetchall():
        if name.startswith("eb_") and comment.startswith(_MARK):
            (temporary if is_temporary else stored)[name] = _Macro(is_table, comment)
        else:
            users.add(name.lower())
    return stored, temporary, users


def _writable_schema(con: duckdb.DuckDBPyConnection) -> str | None:
    [(database, schema, read_only)] = con.execute(
        "select database_name, current_schema(), readonly from duckdb_databases()"
        " where database_name = current_database()"
    ).fetchall()
    return None if read_only else f"{quote(database)}.{quote(schema)}."


def _change(
    con: duckdb.DuckDBPyConnection,
    schema: str,
    have: Mapping[str, _Macro],
    want: Mapping[str, _Macro],
) -> None:
    """Make the macros in `schema` those of `want`, touching only the ones that differ."""
    same = {name for name in have.keys() & want.keys() if have[name].comment == want[name].comment}
    for name, macro in have.items():
        if name not in same:
            con.execute(f"drop {_kind(macro)} {schema}{quote(name)}")
    for name, macro in want.items():
        if name not in same:
            con.execute(";\n".join(_create(schema, name, macro)))


def _create(schema: str, name: str, macro: _Macro) -> tuple[str, str]:
    head = f"temporary macro {name}" if schema == _TEMPORARY else f"macro {schema}{name}"
    return (
        f"create or replace {head}{macro.definition}\n",
        f"comment on {_kind(macro)} {schema}{name} is {literal(macro.comment)}",
    )


def _kind(macro: _Macro) -> str:
    return "macro table" if macro.is_table else "macro"


@contextmanager
def _transaction(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    # A second BEGIN would abort the caller's transaction, so find out by asking twice.
    first, second = (con.execute("select txid_current()").fetchall() for _ in range(2))
    if first == second:
        yield
        return
    con.begin()
    try:
        yield
    except BaseException:
        con.rollback()
        raise
    con.commit()


def _ordinal(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


def _taken(name: str) -> str:
    return f"this database has a macro {name} that eb_sql did not make. Rename or drop it first."


def _newer(version: str) -> str:
    return (
        f"this database has the macros of eb_sql {version}, and this is {VERSION}. "
        "Upgrade eb-sql, or install with downgrade."
    )
