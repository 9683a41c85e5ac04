import logging

import pytest


@pytest.fixture(autouse=True)
def in_temporary_folder(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.INFO)


@pytest.fixture
def write(tmp_path):
    """Without `text`, each file holds its own name, so that no two are copies."""

    def write(*names, text=None, encoding="utf-8"):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes((name if text is None else text).encode(encoding))
        return names[0]

    return write
