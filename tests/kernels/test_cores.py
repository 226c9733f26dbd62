"""One budget of cores for images and tiles."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from multiseg_cli.kernels.cores import Cores, map_on_cores, meanwhile


def threads_used(count):
    return set(map_on_cores(lambda _: threading.get_ident(), range(count)))


@pytest.mark.parametrize("count", [1, 2, 5])
def test_answers_keep_their_order_even_when_nested(count):
    with Cores(count).working():
        answers = map_on_cores(lambda n: map_on_cores(lambda m: n * m, range(n)), range(12))
    assert answers == [[n * m for m in range(n)] for n in range(12)]


def test_every_spare_core_works_at_once_and_comes_back():
    cores, meeting = Cores(3), threading.Barrier(3, timeout=60)
    with cores.working():
        for _ in range(2):
            assert sorted(map_on_cores(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_no_core_is_borrowed_from_another_image_or_without_a_budget():
    cores = Cores(2)

    def other_image():
        with cores.working():
            return threads_used(200), threading.get_ident()

    with cores.working(), ThreadPoolExecutor(1) as pool:
        used, own = pool.submit(other_image).result()
    assert used == {own}
    assert threads_used(200) == {threading.get_ident()}


def test_a_failure_on_a_borrowed_core_reaches_the_caller():
    cores, meeting, caller = Cores(2), threading.Barrier(2, timeout=60), threading.get_ident()

    def fail_elsewhere(_):
        meeting.wait()
        if threading.get_ident() != caller:
            raise MemoryError

    with cores.working():
        with pytest.raises(MemoryError):
            map_on_cores(fail_elsewhere, range(2))
        assert cores.borrow() and not cores.borrow()


@pytest.mark.parametrize("count", [1, 2])
def test_a_chore_takes_only_an_idle_core_and_may_fail(count):
    cores, helpers = Cores(count), []

    def chore():
        helpers.append(threading.get_ident())
        raise ValueError

    with cores.working():
        with meanwhile(chore):
            pass
        assert len(helpers) == count - 1 and threading.get_ident() not in helpers
        assert [cores.borrow() for _ in range(count)] == [True] * (count - 1) + [False]
