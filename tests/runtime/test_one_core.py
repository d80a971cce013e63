import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from sim.runtime.execution import open_workers, resolve_execution


def most_threads(_=None):
    return max(library["num_threads"] for library in threadpool_info())


@pytest.mark.parametrize(
    ("backend", "jobs"),
    [
        ("threads", 1),
        ("threads", 2),
        pytest.param("processes", 2, marks=pytest.mark.slow),
        pytest.param("dask", 1, marks=pytest.mark.slow),
    ],
)
def test_a_worker_has_one_thread_and_the_user_keeps_theirs(backend, jobs, monkeypatch):
    import sklearn.linear_model  # noqa: F401 (it loads OpenMP)

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    with threadpool_limits(2):
        with open_workers(resolve_execution(backend, jobs), holds_lock=False) as workers:
            assert set(workers.map(most_threads, range(6))) == {1}
        assert {library["num_threads"] for library in threadpool_info()} == {2}
