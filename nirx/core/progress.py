"""Long loops: a progress bar once they pass two seconds or else a listener, and other processes on request."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from nirx.core.counts import check_count


class Loop(NamedTuple):
    label: str
    done: int
    total: int


type Listener = Callable[[tuple[Loop, ...]], None]  # gets the running loops, the outermost first

LISTENER: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """In this thread, `listener` takes the place of the bars. It stops the work by raising."""
    token = LISTENER.set(listener)
    try:
        yield
    finally:
        LISTENER.reset(token)


def each[T](
    function: Callable[[Any], T], items: Sequence[Any], label: str, n_jobs: int | None = None
) -> list[T]:
    """`function` of each item. `n_jobs` goes to joblib, and so to the backend that is configured there."""
    from tqdm import tqdm

    if n_jobs is not None and n_jobs != -1:
        check_count("n_jobs", abs(n_jobs), "processes")
    results: Any = map(function, items)
    if n_jobs not in (None, 1):
        from joblib import Parallel, delayed

        results = Parallel(n_jobs, return_as="generator")(map(delayed(function), items))
    if listener := LISTENER.get():
        return told_to(listener, results, label, len(items))
    with tqdm(results, label, total=len(items), delay=2, leave=False) as progress:
        return list(progress)


def told_to[T](listener: Listener, results: Iterable[T], label: str, total: int) -> list[T]:
    done: list[T] = []

    def tell(inner: tuple[Loop, ...] = ()) -> None:
        listener((Loop(label, len(done), total), *inner))

    with listening(tell):  # loops inside this one report through it
        tell()
        for result in results:
            done.append(result)
            tell()
    return done
