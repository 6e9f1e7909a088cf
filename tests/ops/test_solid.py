import numpy as np

from mmseg_ext.ops.solid import decide_unsure_areas, drop_specks


def test_each_unsure_area_is_decided_by_its_own_mean_and_thin_parts_are_left():
    probabilities = np.zeros((200, 200), np.float32)
    probabilities[20:60, 20:80], probabilities[20:60, 20:35] = 0.7, 0.4
    probabilities[120:160, 20:80], probabilities[120:160, 20:35] = 0.3, 0.6
    probabilities[:, 150:153] = 0.4
    decided = decide_unsure_areas(probabilities)
    assert decided[22:58, 22:78].min() > 0.99 and decided[122:158, 22:78].max() < 0.01
    np.testing.assert_allclose(decided[:, 100:], probabilities[:, 100:], atol=1e-6)


def test_specks_and_smudges_go_and_strands_and_small_objects_stay():
    kept = np.zeros((200, 200), np.uint8)
    kept[20:120, 20:120], kept[50, 122:160], kept[180:188, 20:28] = 255, 40, 255
    alpha = kept.copy()
    alpha[150:170, 150:170], alpha[190:192, 190:192] = 90, 255
    np.testing.assert_array_equal(drop_specks(alpha, alpha / 255), kept)
