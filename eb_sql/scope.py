"""What a call may ask about its source while its arguments are being written."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import duckdb

from eb_sql.names import literal, position, quote


@dataclass(frozen=True)
class Scope:
    """The columns of a relation. `aliases` maps the caller's names to the relation's."""

    relation: duckdb.DuckDBPyRelation
    aliases: Mapping[str, str] = field(default_factory=dict)
    # The relation's columns that the source declared to be categorical.
    categories: frozenset[str] = frozenset()

    def _position(self, name: str) -> int:
        return position(self.aliases.get(name, name), self.relation.columns)

    def name(self, name: str) -> str:
        """The column's name in the relation."""
        return self.relation.columns[self._position(name)]

    def column(self, name: str) -> str:
        """The column as a SQL identifier."""
        return quote(self.name(name))

    def literal(self, text: str) -> str:
        """The text as a SQL string."""
        return literal(text)

    def type(self, name: str) -> str:
        return str(self.relation.types[self._position(name)].id)

    def is_number(self, name: str) -> bool:
        """Whether the column holds numbers; true and false count as 1 and 0."""
        return self.type(name).endswith(("int", "integer", "float", "double", "decimal", "boolean"))

    def is_category(self, name: str) -> bool:
        return self.name(name) in self.categories or not self.is_number(name)

    def has_row(self, where: str) -> bool:
        return bool(self.relation.filter(where).project("1").limit(1).fetchall())

    def values(self, column: str, where: str = "true", most: int = 1000) -> list[str]:
        """A column's lowest distinct values, as text, in the rows where `where` holds."""
        rows = self.relation.filter(f"{column} is not null and ({where})")
        lowest = rows.project(f"{column} as value").distinct().order("value asc").limit(most)
        return [value for (value,) in lowest.project("cast(value as varchar)").fetchall()]
