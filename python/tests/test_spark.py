"""A standalone master and two workers, all on loopback."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyspark
import pytest
from pyspark.sql import DataFrame, SparkSession
from support import TEXTS, command

import ncdre
import ncdre.spark

HOST = "127.0.0.1"
PARTITIONS = 6
TIMEOUT_SECONDS = 300
ROWS = list(enumerate(TEXTS * 10))

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it needs process groups")


@dataclass
class Cluster:
    session: SparkSession
    workers: list["subprocess.Popen[bytes]"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    folder = tmp_path_factory.mktemp("spark")
    home = Path(pyspark.__file__).parent
    with socket.create_server((HOST, 0)) as unused:
        port = unused.getsockname()[1]
    master = f"spark://{HOST}:{port}"
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        "PYSPARK_PYTHON": sys.executable,
        # These shorten the start of five virtual machines.
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    with pytest.MonkeyPatch.context() as patch, contextlib.ExitStack() as stack:
        for name, value in environment.items():
            patch.setenv(name, value)

        def start(name: str, role: str, *arguments: str | Path) -> "subprocess.Popen[bytes]":
            """Starts a daemon in a process group of its own, and waits until it is ready."""
            main = f"org.apache.spark.deploy.{role.lower()}.{role}"
            line = [home / "bin/spark-class", main, "--host", HOST, "--webui-port", "0", *arguments]
            log = folder / f"{name}.log"
            with log.open("wb") as output:
                process = subprocess.Popen(
                    line, stdout=output, stderr=output, start_new_session=True
                )
            stack.callback(kill, process)
            ready = "New state: ALIVE" if role == "Master" else "Successfully registered"
            wait_until(lambda: ready in log.read_text() or process.poll() is not None)
            assert process.poll() is None, log.read_text()
            return process

        start("master", "Master", "--port", str(port))
        workers = [
            start(name, "Worker", "--cores", "1", "--memory", "1g", "-d", folder / name, master)
            for name in ("first", "second")
        ]
        settings: dict[str, Any] = {
            "spark.driver.host": HOST,
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.cores.max": "2",
        }
        session = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        stack.callback(session.stop)
        yield Cluster(session, workers)


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def kill(process: "subprocess.Popen[bytes]") -> None:
    """Kills a daemon with its executors, as the loss of their machine would."""
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def texts(cluster: Cluster, rows: Iterable[tuple[int, str | None]]) -> DataFrame:
    partitions = cluster.session.sparkContext.parallelize(rows, PARTITIONS)
    return cluster.session.createDataFrame(partitions, "number long, body string")


def facts(frame: DataFrame) -> DataFrame:
    return ncdre.spark.extract(frame, text_column="body", id_column="number")


def collect(frame: DataFrame) -> list[dict[str, Any]]:
    return [row.asDict() for row in frame.collect()]


@pytest.fixture(scope="module")
def expected(tmp_path_factory: pytest.TempPathFactory) -> list[dict[str, Any]]:
    """The command's facts."""
    folder = tmp_path_factory.mktemp("expected")
    source, output = folder / "texts.jsonl", folder / "facts.jsonl"
    source.write_text("".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in ROWS))
    command("extract", source, "-o", output)
    rows = ncdre.to_arrow(ncdre.read(output)).to_pylist()
    assert len(rows) > len(ROWS)
    return [row | {"document": int(row["document"])} for row in rows]


def test_a_job_gives_the_commands_facts(cluster: Cluster, expected: list[dict[str, Any]]) -> None:
    *rows, failed = collect(facts(texts(cluster, [*ROWS, (-1, None)])))
    assert rows == expected
    assert failed["document"] == -1 and "missing" in failed["error"]


def test_a_column_that_is_not_text_is_refused(cluster: Cluster) -> None:
    with pytest.raises(ncdre.InputError, match="bigint"):
        ncdre.spark.extract(cluster.session.range(1), text_column="id")


def test_a_job_survives_the_loss_of_a_worker(
    cluster: Cluster, expected: list[dict[str, Any]], tmp_path: Path
) -> None:
    def hold(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Keeps each task running, with facts in hand, until the worker has been killed."""
        task = pyspark.TaskContext.get()
        assert task is not None
        for batch in batches:
            yield batch
            (tmp_path / f"{task.partitionId()}.attempt{task.attemptNumber()}").touch()
            while tmp_path.exists() and not (tmp_path / "killed").exists():
                time.sleep(0.1)

    frame = facts(texts(cluster, ROWS))
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(collect, frame.mapInArrow(hold, frame.schema))
        try:
            wait_until(lambda: len(list(tmp_path.iterdir())) == 2 or job.done())
            kill(cluster.workers[0])
        finally:
            (tmp_path / "killed").touch()
        assert job.result() == expected
    assert list(tmp_path.glob("*.attempt1"))
