import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="t.csv"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write
