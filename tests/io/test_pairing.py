from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mmseg_ext.errors import InputError
from mmseg_ext.io.images import IMAGE_SUFFIXES
from mmseg_ext.io.pairing import check_same_size, list_files, pair_by_stem, require_files


def paired(files, partners, **options):
    pairs = pair_by_stem(list(map(Path, files)), list(map(Path, partners)), **options)
    return {str(file): list(map(str, group)) for file, group in pairs}


def test_listing_skips_junk(tmp_path):
    for name in ("b.JPG", "a é.png", "._a.jpg", ".DS_Store", "Thumbs.db", "__MACOSX/a.jpg", "sub/c.jpg", "n.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [file.name for file in list_files(tmp_path, IMAGE_SUFFIXES)] == ["a é.png", "b.JPG"]
    assert [file.name for file in list_files(tmp_path, IMAGE_SUFFIXES, True)] == ["a é.png", "b.JPG", "c.jpg"]
    with pytest.raises(InputError, match=r"holds no \.mat"):
        require_files(tmp_path, [".mat"])
    with pytest.raises(InputError, match="not a folder"):
        list_files(tmp_path / "absent", IMAGE_SUFFIXES)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.from_regex(r"[ab][ab1 é._-]{0,4}", fullmatch=True), st.integers(1, 11)), st.randoms())
def test_pairs_follow_stems_in_any_order(counts, random):
    # Ending each stem with a letter keeps "a.1" from being both a picture and an annotation of "a".
    expected = {f"{stem}x.jpg": {f"{stem}x.{k}.png" for k in range(count)} for stem, count in counts.items()}
    labels = sorted(label for group in expected.values() for label in group)
    random.shuffle(labels)
    assert {file: set(group) for file, group in paired(expected, labels, several=True).items()} == expected


def test_case_and_accent_encoding_do_not_matter():
    assert paired(["Caf\u00e9.JPG"], ["cafe\u0301.png"]) == {"Caf\u00e9.JPG": ["cafe\u0301.png"]}


def test_numbered_pictures_are_not_annotators():
    pairs = paired(["a.jpg", "a_1.jpg"], ["a.png", "a_1.png"], several=True)
    assert pairs == {"a.jpg": ["a.png"], "a_1.jpg": ["a_1.png"]}


def test_tags_and_annotator_folders():
    assert paired(["a.jpg"], ["a_Depth.bmp"], tags=["_depth"]) == {"a.jpg": ["a_Depth.bmp"]}
    assert paired(["a.jpg"], ["x/a.png", "y/a.png"], several=True) == {"a.jpg": ["x/a.png", "y/a.png"]}
    assert paired(["a.jpg", "b.jpg"], ["a.png"], allow_unpaired_files=True) == {"a.jpg": ["a.png"]}


@pytest.mark.parametrize(
    ("files", "partners", "options", "message"),
    [
        (["a.jpg", "b.jpg"], ["a.png"], {}, "No label for 1 image.*b.jpg"),
        (["a.jpg"], ["a.png", "b.png"], dict(allow_unpaired_partners=False), "No image for 1 label.*b.png"),
        (["a.jpg", "a.png"], ["a.png"], {}, "a.jpg and a.png"),
        (["a.jpg"], ["a.png", "a.mat"], dict(several=True), "more than one label"),
        (["a.jpg"], ["a.png", "a.2.png"], dict(several=True), "more than one label"),
        (["a.jpg"], ["x/a.png", "y/a.png"], {}, "more than one label"),
    ],
)
def test_faults_name_the_files(files, partners, options, message):
    with pytest.raises(InputError, match=message):
        paired(files, partners, **options)


@pytest.mark.parametrize(
    ("image", "label", "message"),
    [
        (((4, 6), 1), ((4, 6), 1), None),
        (((4, 6), 6), ((6, 4), 1), None),
        (((4, 4), 3), ((4, 4), 3), None),
        (((4, 6), 1), ((4, 7), 1), "4 x 6 but .* 4 x 7"),
        (((4, 6), 6), ((4, 6), 1), "after EXIF rotation"),
        (((4, 6), 3), ((4, 6), 1), "different EXIF rotations"),
        (((4, 4), 6), ((4, 4), 1), "different EXIF rotations"),
    ],
)
def test_pairs_line_up_or_are_refused(tmp_path, image, label, message):
    for name, (size, turn) in {"a.jpg": image, "a.png": label}.items():
        exif = Image.Exif()
        exif[274] = turn
        Image.new("L", size).save(tmp_path / name, exif=exif)
    pairs = [(tmp_path / "a.jpg", [tmp_path / "a.png"])]
    if message is None:
        assert check_same_size(pairs) == {}
    else:
        with pytest.raises(InputError, match=message):
            check_same_size(pairs)


def test_links_are_followed_but_not_round_in_a_loop(tmp_path):
    for name in ("set/sub/a.png", "elsewhere/b.png"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    for link, target in {"sub/back": "set", "up": ".", "more": "elsewhere", "self.png": "set/self.png"}.items():
        (tmp_path / "set" / link).symlink_to(tmp_path / target)
    assert [file.name for file in list_files(tmp_path / "set", [".png"], True)] == ["b.png", "self.png", "a.png"]
