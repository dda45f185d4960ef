"""A folder is never seen half written."""

import pytest

from unrolled import storage


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, monkeypatch, can_exchange):
    def publish(text, error=None):
        with storage.replacing_folder(tmp_path / "best") as partial:
            (partial / text).touch()
            if error:
                raise error

    def held():
        return [path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*")]

    if not can_exchange:
        monkeypatch.setattr(storage, "_exchanged", lambda one, other: False)
    publish("first")
    with pytest.raises(KeyboardInterrupt):
        publish("second", KeyboardInterrupt)
    assert held() == ["best", "best/first"]
    publish("third")
    assert held() == ["best", "best/third"]
