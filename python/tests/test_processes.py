"""Threads, forks, pickles and signals."""

import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BORN, TEXTS

import ncdre

# This is still being read when Ctrl-C comes.
LONG = " ".join(f"Ada Berg{number} was born in Oslo." for number in range(50_000))
TIMEOUT_SECONDS = 120

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork or SIGINT")


def test_threads_share_an_extractor(extractor: ncdre.Extractor) -> None:
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(extractor.extract, TEXTS)) == list(map(extractor.extract, TEXTS))


def test_a_pickled_extractor_is_small_and_is_loaded_once(extractor: ncdre.Extractor) -> None:
    pickled = pickle.dumps(extractor)
    assert len(pickled) < 1000
    assert pickle.loads(pickled) is pickle.loads(pickled)


def test_a_pool_of_processes_gives_the_same_facts(extractor: ncdre.Extractor) -> None:
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        results = pool.map_async(extractor.extract, TEXTS).get(TIMEOUT_SECONDS)
    assert results == list(map(extractor.extract, TEXTS))


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_busy_extractor_survives_a_fork() -> None:
    extractor = ncdre.Extractor(threads=2)
    expected = extractor.extract(BORN)
    stream = extractor.extract_many(itertools.repeat(expected.raw()))

    def child() -> None:
        assert extractor.extract(BORN) == expected
        with pytest.raises(RuntimeError, match="fork"):
            next(stream)

    for _ in range(5):
        assert next(stream) == expected
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        process.join(TIMEOUT_SECONDS)
        assert process.exitcode == 0


@posix_only
@pytest.mark.parametrize(
    "work",
    [
        lambda extractor, document: extractor.extract(document),
        lambda extractor, document: list(extractor.extract_many(itertools.repeat(document, 2))),
    ],
)
def test_ctrl_c_stops_the_work(
    extractor: ncdre.Extractor, work: Callable[[ncdre.Extractor, ncdre.Document], object]
) -> None:
    document = ncdre.Document(LONG)
    handled, has_ended = itertools.count(1), threading.Event()

    def handle(*_: object) -> None:
        # Signals that wait for the work to end are handled as one.
        if next(handled) == 5:
            raise KeyboardInterrupt

    def press_ctrl_c() -> None:
        # This thread runs only while the work has released the GIL.
        while not has_ended.wait(0.1):
            os.kill(os.getpid(), signal.SIGINT)

    default, presser = signal.signal(signal.SIGINT, handle), threading.Thread(target=press_ctrl_c)
    presser.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            work(extractor, document)
    finally:
        has_ended.set()
        presser.join()
        signal.signal(signal.SIGINT, default)
    assert extractor.extract(BORN).facts
