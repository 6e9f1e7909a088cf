from pathlib import Path

import torch

from mmseg_ext.io.cache import TensorCache, digest


def test_cap_holds_across_processes():
    first, second = TensorCache(10_000), TensorCache(10_000)
    for index in range(6):
        (first, second)[index % 2].put(str(index), {"x": torch.full((1000,), float(index))})
    assert [first.get(str(index)) is not None for index in range(6)] == [True] * 2 + [False] * 4
    assert first.get("1")["x"][0] == 1


def test_full_disk_leaves_nothing(monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:10])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    cache = TensorCache(1e6)
    cache.put("a", {"x": torch.ones(9)})
    assert cache.get("a") is None and not list(cache.folder.iterdir())


def test_damaged_entry_is_a_miss():
    cache = TensorCache(1e6)
    cache.put("a", {"x": torch.ones(99)})
    (entry,) = cache.folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-4])
    assert cache.get("a") is None


def test_digest_tells_shapes_values_and_contexts_apart():
    zeros = torch.zeros(2, 3)
    assert len({digest([zeros]), digest([zeros.T]), digest([zeros + 1]), digest([zeros], "other")}) == 4
