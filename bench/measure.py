"""Times the contenders, and prints the results as Markdown tables."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

ROUNDS = 7
CALLS_PER_ROUND = 3
# This pause lets the previous contender's threads stop spinning.
PAUSE_SECONDS = 0.05


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_interleaved(
    contenders: dict[str, Callable[[], object]], rounds: int = ROUNDS
) -> dict[str, list[float]]:
    """Each contender's milliseconds in each round: the best of a few calls, so caches are warm."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            time.sleep(PAUSE_SECONDS)
            times[name].append(1e3 * min(seconds(work) for _ in range(CALLS_PER_ROUND)))
    return times


def medians(times: dict[str, list[float]]) -> dict[str, str]:
    return {name: f"{statistics.median(rounds):.1f}" for name, rounds in times.items()}


def comparison(times: dict[str, list[float]]) -> dict[str, str]:
    """Each contender's median time, and the median ratio of ncdre's time to the fastest peer's."""
    peers = [it for name, it in times.items() if "ncdre" not in name and "GPU" not in name]
    fastest = min(peers, key=statistics.median)
    ratio = statistics.median(a / b for a, b in zip(times["ncdre"], fastest, strict=True))
    return medians(times) | {"ratio": f"{ratio:.2f}"}


def spread(ratios: Iterable[float]) -> str:
    """Formats the median, with the minimum and the maximum in brackets."""
    ordered = sorted(ratios)
    return f"{statistics.median(ordered):.2f} ({ordered[0]:.2f} to {ordered[-1]:.2f})"


def print_table(title: str, rows: Sequence[dict[str, str]]) -> None:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [line(rows[0]), "|---" * len(rows[0]) + "|", *(line(row.values()) for row in rows)]
    print(f"\n{title}\n", *lines, sep="\n", flush=True)
