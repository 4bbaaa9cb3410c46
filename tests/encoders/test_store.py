"""The store of vectors."""

import logging
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

from spacy_partial import InputError
from spacy_partial.encoders.store import Store


def entries(first, last):
    return {b"key %d" % number: b"%09d," % number * 1000 for number in range(first, last)}


def test_what_was_written_is_read(tmp_path):
    Store(tmp_path / "new", 10**6).write(entries(0, 3))
    assert Store(tmp_path / "new", 10**6).read(entries(1, 5)) == entries(1, 3)


def test_the_oldest_entries_make_room(tmp_path):
    store = Store(tmp_path, 200_000)
    for number in range(100):
        store.write(entries(number, number + 1))
    kept = store.read(entries(0, 100))
    assert 10 < len(kept) < 20
    assert kept == entries(100 - len(kept), 100)
    assert store.path.stat().st_size < 220_000


def test_a_changed_byte_loses_one_entry_until_it_is_written_again(tmp_path):
    store = Store(tmp_path, 10**6)
    store.write(entries(0, 3))
    store.path.write_bytes(store.path.read_bytes().replace(b"000000001,", b"000000007,", 1))
    assert store.read(entries(0, 3)) == entries(0, 1) | entries(2, 3)
    store.write(entries(1, 2))
    assert store.read(entries(0, 3)) == entries(0, 3)


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[::-1]])
def test_a_damaged_file_is_begun_again(tmp_path, damage):
    store = Store(tmp_path, 10**6)
    store.write(entries(0, 9))
    store.path.write_bytes(damage(store.path.read_bytes()))
    assert store.read(entries(0, 9)) == {}
    store.write(entries(0, 9))
    assert store.read(entries(0, 9)) == entries(0, 9)


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_writers_do_not_lose_one_anothers_entries(tmp_path, pool):
    store = Store(tmp_path, 10**8)
    with pool(3) as workers:
        list(workers.map(store.write, [entries(first, first + 9) for first in range(0, 90, 6)]))
    assert store.read(entries(0, 93)) == entries(0, 93)


def test_an_unusable_folder_is_a_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    store = Store(tmp_path / "file", 10**6)
    with caplog.at_level(logging.WARNING):
        store.write(entries(0, 1))
        assert store.read(entries(0, 1)) == {}
    assert caplog.text.count("Set SPACY_PARTIAL_CACHE") == 1


def test_the_environment_moves_it_or_turns_it_off(tmp_path, monkeypatch):
    monkeypatch.setenv("SPACY_PARTIAL_CACHE", str(tmp_path / "moved"))
    monkeypatch.setenv("SPACY_PARTIAL_CACHE_GB", "0")
    Store.from_environment().write(entries(0, 1))
    assert not (tmp_path / "moved").exists()
    monkeypatch.setenv("SPACY_PARTIAL_CACHE_GB", "0.5")
    assert Store.from_environment() == Store(tmp_path / "moved", 500_000_000)
    monkeypatch.setenv("SPACY_PARTIAL_CACHE_GB", "5GB")
    with pytest.raises(InputError, match="number of gigabytes"):
        Store.from_environment()
