"""One way to load a table and run a macro on each engine."""

import io
import re

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from eb_sql.names import quote
from eb_sql.templates import Macros, tidy


class Engine:
    name: str

    def __init__(self, **variables):
        self.macros = Macros(self.name, variables)

    def sql(self, macro, *tables, **arguments):
        """Arguments write names in double quotes, which become the engine's own quotes."""
        arguments = {name: self._requoted(value) for name, value in arguments.items()}
        return tidy(getattr(self.macros, macro)(*tables, **arguments))

    def _requoted(self, value):
        if isinstance(value, list):
            return [self._requoted(item) for item in value]
        if not isinstance(value, str):
            return value
        return re.sub(
            r'"((?:[^"]|"")*)"', lambda m: self.macros.identifier(m[1].replace('""', '"')), value
        )


class DuckDB(Engine):
    name = "duckdb"

    def __init__(self):
        super().__init__()
        self.con = duckdb.connect()

    def load(self, name, table):
        self.con.register(name, table)

    def fetch(self, query):
        return self.con.sql(query).to_arrow_table().to_pandas()


class Postgres(Engine):
    name = "postgres"

    def __init__(self, server):
        import psycopg2

        super().__init__()
        self.con = psycopg2.connect(**server)
        self.con.autocommit = True
        self.cursor = self.con.cursor()
        self.cursor.execute(self.macros.postgres_settings("session"))  # as dbt models do

    def load(self, name, table):
        names = {"double": "float8", "float": "real", "int64": "bigint", "int32": "integer"}
        names |= {"bool": "boolean", "date32[day]": "date"}
        columns = ", ".join(
            f"{quote(field.name)} "
            + ("numeric" if pa.types.is_decimal(field.type) else names.get(str(field.type), "text"))
            for field in table.schema
        )
        self.cursor.execute(f"drop table if exists {name} cascade; create table {name} ({columns})")
        text = io.BytesIO()
        pyarrow.csv.write_csv(table, text)
        text.seek(0)
        self.cursor.copy_expert(f"copy {name} from stdin (format csv, header)", text)

    def fetch(self, query):
        self.cursor.execute(query)
        return pd.DataFrame(
            self.cursor, columns=[column.name for column in self.cursor.description]
        )


class Spark(Engine):
    name = "spark"

    def __init__(self, session):
        super().__init__(eb_sql_keep=self._keep)
        self.session = session
        session.conf.set(*self.macros.spark_setting())  # as dbt models do

    def _keep(self, query):
        name = f"kept_{abs(hash(query))}"
        self.session.sql(query).localCheckpoint().createOrReplaceTempView(name)
        return name

    def load(self, name, table):
        self.session.createDataFrame(table).createOrReplaceTempView(name)

    def fetch(self, query):
        return self.session.sql(query).toArrow().to_pandas()
