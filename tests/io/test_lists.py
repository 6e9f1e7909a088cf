import pytest
from PIL import Image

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
        "My pairs\nimage,label\n" + CLEAN.replace(" gt", ",gt") + ",\n,,\n",
        "image label\n" + CLEAN,
        "gt/a.png im/a.jpg\ngt/my café.png im/my café.JPG\n",
        "id;mask_path;depth;image_path\n0;gt/a.png;d.png;im/a.jpg\n1;gt/my café.png;;im/my café.JPG\n",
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


def test_labels_before_images_are_noticed_whatever_their_names(read, tmp_path):
    Image.new("L", (9, 9)).save(tmp_path / "x.png")
    Image.linear_gradient("L").save(tmp_path / "y.png")
    with pytest.raises(InputError, match="labels before images"):
        read("x.png y.png")
    assert read("label image\nx.png y.png") == read("y.png x.png") == [("y.png", "x.png")]
