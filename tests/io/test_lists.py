import pytest

from mmseg_ext.errors import InputError
from mmseg_ext.io.lists import read_pair_list

CLEAN = "im/a.jpg gt/a.png\nim/my café.JPG gt/my café.png\n"


@pytest.fixture
def read(tmp_path):
    for name in ("im/a.jpg", "gt/a.png", "im/my café.JPG", "gt/my café.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "pairs.lst").write_bytes(text.encode(encoding))
        pairs = read_pair_list(tmp_path / "pairs.lst", tmp_path)
        return [(image.relative_to(tmp_path).as_posix(), label.name) for image, (label,) in pairs]

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" gt", "\tgt"),
        CLEAN.replace(" gt", ",gt"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("\n", " 0.5\n"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("im/", '"im/').replace(" gt", '" "gt').replace("\n", '"\n'),
        "\ufeff" + CLEAN,
        "# pairs\nim/._a.jpg gt/._a.png\n" + CLEAN.strip(),
    ],
)
def test_reads_as_a_clean_list(read, text):
    assert read(text) == [("im/a.jpg", "a.png"), ("im/my café.JPG", "my café.png")]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "utf-16", "UTF-8"),
        (CLEAN, "cp1252", "UTF-8"),
        ("\n", "utf-8", "lists nothing"),
        (CLEAN + "im/a.jpg\n", "utf-8", "line 3"),
        (CLEAN + "im/b.jpg gt/a.png\n", "utf-8", r"1 missing.*b\.jpg"),
    ],
)
def test_faults_are_named(read, text, encoding, message):
    with pytest.raises(InputError, match=message):
        read(text, encoding)
