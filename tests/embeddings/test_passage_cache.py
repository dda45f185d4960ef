"""Only passages that no job has seen are computed."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
import torch

from unrolled.embeddings import passage_cache
from unrolled.embeddings.layer_cache import LayerCache
from unrolled.embeddings.passage_cache import PassageCache

TEXT = [tuple(map(str, range(start, start + 1 + start % 3))) for start in range(12)]


def rows_of(passage):
    return torch.tensor([[int(word), len(passage), 7] for word in passage]).half()


def read(cache, passages, reader="a", before=lambda: None):
    """The passages that had to be computed, once every row has been checked."""
    computed = []

    def compute(own):
        before()
        computed.extend(own)
        return map(rows_of, own)

    found = PassageCache(cache, reader, (3,)).stored(passages, len, compute)
    assert {p: rows.tolist() for p, rows in found.items()} == {
        p: rows_of(p).tolist() for p in passages
    }
    return sorted(computed)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(passage_cache, "_CLAIMED", 6)
    return LayerCache(tmp_path)


def test_other_subsets_of_a_text_are_found_but_not_by_another_reader(cache):
    assert read(cache, TEXT[:8]) == sorted(TEXT[:8])
    assert read(cache, TEXT[:2:-1]) == sorted(TEXT[8:])
    assert read(cache, TEXT[::2] * 2) == []
    assert read(cache, TEXT[:2], reader="b") == TEXT[:2]


@pytest.mark.parametrize("kept", [slice(0), slice(-3), slice(-8), slice(2, None)])
def test_a_damaged_file_is_made_again(cache, kept):
    read(cache, TEXT[:2])
    (path,) = cache.folder.glob("*.f16")
    path.write_bytes(path.read_bytes()[kept])
    assert read(cache, TEXT[:2]) == TEXT[:2]
    assert read(cache, TEXT[:2]) == []


def test_two_jobs_share_the_work(cache):
    both = Barrier(2, timeout=60)

    def job(_):
        waits = [both.wait]  # each is computing while the other is
        return read(cache, TEXT, before=lambda: waits and waits.pop()())

    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(job, range(2))
    assert sorted(one + other) == sorted(TEXT)


def test_a_killed_job_keeps_what_it_finished_and_holds_nothing_up(cache):
    code = f"""
import os, pathlib, test_passage_cache as t
t.passage_cache._CLAIMED, steps = 6, [lambda: os.kill(os.getpid(), 9), lambda: None]
t.read(t.LayerCache(pathlib.Path({str(cache.root)!r})), t.TEXT, before=lambda: steps.pop()())
"""
    ended = subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=False)
    assert ended.returncode == -signal.SIGKILL
    assert len(read(cache, TEXT)) == len(TEXT) - 5
    assert not list(cache.folder.glob("*.claim"))


def test_the_bound_is_passed_only_for_what_one_text_needs(cache):
    small = LayerCache(cache.root, gigabytes=1e-9)
    read(small, TEXT)
    assert read(small, TEXT) == []
    read(small, [("99",)])
    assert len(list(small.folder.glob("*.f16"))) == 1
    assert small.prune()[1] == 0
