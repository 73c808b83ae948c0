"""A listener hears of long loops, and can stop them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from nirx.core.progress import each, listening


def test_a_listener_hears_of_nested_loops_in_its_own_thread_only():
    heard = []
    with listening(heard.append), ThreadPoolExecutor() as other:
        assert each(lambda size: each(str, range(size), "inner"), [1, 2], "outer") == [["0"], ["0", "1"]]
        other.submit(each, str, [1], "elsewhere").result()
    each(str, [1], "afterwards")
    assert (("outer", 1, 2), ("inner", 1, 2)) in heard and heard[-1] == (("outer", 2, 2),)
    assert {loops[0].label for loops in heard} == {"outer"}


def test_a_listener_stops_the_work_by_raising():
    def stop_at_two(loops):
        if loops[0].done == 2:
            raise TimeoutError

    done = []
    with pytest.raises(TimeoutError), listening(stop_at_two):
        each(done.append, range(9), "work")
    assert done == [0, 1]
