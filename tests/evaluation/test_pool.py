import threading

import pytest

from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.pool import Pool


def test_jobs_overlap_and_results_keep_their_order():
    second_ran = threading.Event()
    pool = Pool(workers=2)
    pool.submit(second_ran.wait, 60)
    pool.submit(second_ran.set)
    assert pool.finish() == [True, None]


def test_only_a_few_jobs_wait_at_a_time():
    pool, done = Pool(workers=1), []
    for submitted in range(1, 50):
        pool.submit(done.append, submitted)
        assert submitted - len(done) <= 2
    assert len(pool.finish()) == 49


def test_a_failed_job_fails_the_run():
    pool = Pool(workers=1)
    pool.submit(divmod, 1, 0)
    with pytest.raises(ZeroDivisionError):
        pool.finish()


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        Pool(workers=0)
