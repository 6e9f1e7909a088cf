import numpy as np

from mmseg_ext.ops.panels import grid, overlay


def test_pictures_keep_their_aspect_and_long_captions_stay_in_their_column():
    wide, tall = np.full((10, 20), 77, np.uint8), np.full((200, 100, 3), (1, 2, 3), np.uint8)
    sheet = grid([[("W" * 99, wide)], [("", tall), ("", tall)]], (40, 40))
    assert (sheet == (1, 2, 3)).all(axis=2).sum() == 2 * 40 * 20
    assert (sheet[24:44, 4:44] == 77).all()
    assert sheet[:24, :44].min() < 100 and (sheet[:44, 44:] == 255).all()


def test_overlay_blends_by_cover():
    blended = overlay(np.full((1, 3, 3), 100, np.uint8), np.array([[0, 0.5, 1]]), (200, 0, 100))
    assert blended.tolist() == [[[100, 100, 100], [150, 50, 100], [200, 0, 100]]]
