from numba.core.caching import CacheImpl

from mmseg_ext.ops.compiled import kernel


def double(number):
    return 2 * number


def test_a_kernel_is_cached_if_it_can_be_and_runs_if_not(monkeypatch):
    assert kernel(double).stats.cache_path
    # Root may write anywhere, so the folders are refused here and not by their permissions.
    for locator in CacheImpl._locator_classes:
        monkeypatch.setattr(locator, "from_function", lambda *_: None)
    uncached = kernel(double)
    assert uncached(4) == 8 and uncached.stats.cache_path is None
