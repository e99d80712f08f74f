"""Start real engines in a temporary folder, listening on loopback only."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

LOOPBACK = "127.0.0.1"


def postgres_programs():
    """The folder of the server's programs. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return Path(found).resolve().parent


@contextmanager
def postgres():
    """A server with default settings, as psycopg2's connection arguments."""
    user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    password = os.urandom(12).hex()
    with tempfile.TemporaryDirectory(prefix="eb_sql_postgres_") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        run("initdb", "-Ueb", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale", "-N")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h {LOOPBACK} -p {port} -k '' -F")
        try:
            yield {
                "host": LOOPBACK,
                "port": port,
                "user": "eb",
                "password": password,
                "dbname": "postgres",
            }
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def spark_environment():
    return {"SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": sys.executable}


def spark_settings(folder, master="local[2]"):
    return {
        "spark.master": master,
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.memory": "4g",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": f"{folder}/warehouse",
    }


@contextmanager
def spark(master="local[2]"):
    from pyspark.sql import SparkSession

    os.environ.update(spark_environment())
    with (
        tempfile.TemporaryDirectory(prefix="eb_sql_spark_") as folder,
        SparkSession.builder.config(map=spark_settings(folder, master)).getOrCreate() as session,
    ):
        yield session
