import os
import time

from ontolens.images import workers

JOBS = range(100)


def done_by(file_bytes):
    """Whether each job was done in this process."""
    results = list(workers.in_batches(lambda batch: [(job, os.getpid()) for job in batch], JOBS, file_bytes))
    assert [job for job, _ in results] == list(JOBS)
    return [process == os.getpid() for _, process in results]


def test_little_work_stays_in_this_process():
    assert all(done_by(0))


def test_large_files_go_straight_to_workers():
    assert not any(done_by(10**12))


def test_slow_work_passes_to_workers_with_no_job_lost_or_repeated(monkeypatch):
    monkeypatch.setattr(workers, "_is_worth_workers", lambda spent, timed, left: timed > 5)
    here = done_by(0)
    assert here == sorted(here, reverse=True)
    assert 5 < sum(here) < 20


def test_a_worker_that_holds_much_memory_is_kept():
    def hold(batch):
        if batch[0]:
            os.held = b"x" * 400_000_000
            time.sleep(0.6)
        if batch[0] == 3:
            del os.held
        return [os.getpid()]

    assert len({process for job in range(4) for process in workers.in_batches(hold, [job], 0, network=True)}) == 1


def test_no_jobs():
    assert list(workers.in_batches(list, [], 0)) == []
