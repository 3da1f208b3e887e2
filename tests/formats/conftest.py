import pytest

import occlude


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return occlude.load(tmp_path / name)

    return write_and_load
