from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mmseg_ext.errors import InputError
from mmseg_ext.evaluation.edges import EdgeProtocol, crispness, edge_scores, score_edge_folder
from mmseg_ext.evaluation.edges.protocol import EdgeCounts
from mmseg_ext.evaluation.edges.report import report
from mmseg_ext.io.labels import read_edge_labels


@pytest.fixture
def reference(shared):
    return shared / "reference/edge-scores"


def test_the_berkeley_examples_give_matlabs_files(reference, tmp_path):
    folder, protocol = reference / "berkeley", EdgeProtocol(thresholds=5, nms=False)
    scores = score_edge_folder(folder / "png", folder / "groundTruth", protocol, output_dir=tmp_path)
    assert [scores[key] for key in ("ODS", "OIS", "AP")] == pytest.approx([0.7046, 0.7087, 0.3076], abs=5e-4)
    for name in ("eval_bdry.txt", "eval_bdry_img.txt", "eval_bdry_thr.txt"):
        # MATLAB's matcher is approximate and randomised, which shows in single images' figures.
        np.testing.assert_allclose(np.loadtxt(tmp_path / name), np.loadtxt(folder / "matlab" / name), atol=1.5e-3)


def test_pidinets_maps_give_its_published_scores(shared, reference):
    scores = score_edge_folder(reference / "pidinet", shared / "data/BSDS500/data/groundTruth/test")
    assert [scores["ODS"], scores["OIS"]] == pytest.approx([0.807, 0.823], abs=1e-3)


def test_sauges_counts_give_its_published_scores(reference):
    counts = np.load(reference / "sauge_vitb_published_counts.npz")
    images = np.concatenate([counts["final"][:, None], counts["by_alpha"]], axis=1)
    scores = report([[EdgeCounts(one, 1) for one in maps] for maps in images])
    published = {"": (0.8393, 0.8595, 0.8738), "M3/": (0.8535, 0.8647, 0.8747), "M11/": (0.8575, 0.8654, 0.8764)}
    for prefix, expected in published.items():
        assert [scores[prefix + key] for key in ("ODS", "OIS", "AP")] == pytest.approx(expected, abs=2e-4)
    assert scores["AP_paper"] == pytest.approx(0.8931, abs=2e-4)


def test_threshold_zero_is_counted_as_sauges_authors_do(shared, reference):
    published = np.load(reference / "sauge_vitb_published_counts.npz")["final"][0, 0]
    labels = read_edge_labels(shared / "data/BSDS500/data/groundTruth/test/100007.mat")
    assert EdgeProtocol().count(np.zeros(labels.shape[1:]), labels)[0].tolist() == published.tolist()


def test_recall_counts_every_annotator_and_precision_any():
    edges, labels = np.zeros((30, 40)), np.zeros((2, 30, 40), bool)
    edges[5, :10], edges[15, :6], edges[25, :3] = 0.9, 0.6, 0.3
    labels[:, 6, :10] = labels[1, 15, :8] = True
    counts = EdgeProtocol(tolerance=0.02, thresholds=3, nms=False).count(edges, labels)
    assert counts.tolist() == [[28, 28, 18, 1200], [26, 28, 16, 19], [26, 28, 16, 16], [20, 28, 10, 10]]


@settings(deadline=None, derandomize=True, max_examples=50)
@given(
    st.integers(0, 2**32),
    st.tuples(st.integers(1, 3), st.integers(1, 40), st.integers(1, 40)),
    st.sampled_from([0, 0.1]),
    st.builds(EdgeProtocol, st.floats(0, 0.1), st.sampled_from([1, 9, 99, 300]), st.booleans()),
)
def test_counts_are_consistent_and_scores_are_fractions(seed, shape, density, protocol):
    random = np.random.default_rng(seed)
    edges, labels = random.random(shape[1:]), random.random(shape) < density
    counts = protocol.count(edges, labels)
    recalled, labelled, right, predicted = counts.T
    assert len(counts) == protocol.thresholds + 1
    assert (labelled == labels.sum()).all()
    assert ((right <= recalled) & (recalled <= labelled) & (right <= predicted)).all()
    np.testing.assert_array_equal(protocol.count(edges, labels[::-1]), counts)
    scores = edge_scores(counts[None])
    assert all(0 <= value <= 1 for value in scores.values())
    assert scores["ODS"] >= scores["OIS"] - 1e-12  # one image: they differ only by interpolation


@pytest.mark.parametrize("setting", [{"tolerance": 4}, {"tolerance": float("nan")}, {"thresholds": 0}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        EdgeProtocol(**setting)


def bar(width):
    """A map with one horizontal line, 20 pixels long."""
    edges = np.zeros((30, 40), np.float32)
    edges[15 - width // 2 : 16 + width // 2, 10:30] = 1
    return edges


def test_without_thinning_a_wide_line_costs_precision():
    protocol = EdgeProtocol(tolerance=0.04, thresholds=1, nms=False, thinning=False)
    assert protocol.count(bar(3), bar(1)[None])[1].tolist() == [20, 20, 20, 60]
    assert replace(protocol, thinning=True).count(bar(3), bar(1)[None])[1].tolist() == [18, 20, 18, 18]


def test_crispness_is_the_share_on_the_ridge():
    profile = np.zeros((30, 1), np.float32)
    profile[14:17, 0] = 0.25, 0.5, 0.25
    # Of a line across the whole map, the faded border takes 6 pixels.
    assert crispness(np.tile(profile, 600).T) == pytest.approx(0.5 * 0.99)
    assert crispness(bar(1)) == crispness(bar(1) * 0) == 1


def test_one_annotator_is_chosen_by_the_length_of_the_drawing():
    labels = np.stack([bar(3), bar(1), bar(5)])
    for annotators, index in (("sparsest", 1), ("densest", 2)):
        chosen = EdgeProtocol(annotators=annotators).count(bar(1), labels)
        np.testing.assert_array_equal(chosen, EdgeProtocol().count(bar(1), labels[index][None]))


def test_annotators_are_each_scored_against_the_others():
    labels = np.stack([bar(1), bar(1), np.roll(bar(1), 8, axis=0)])
    assert EdgeProtocol().agreement(labels).tolist() == [40, 120, 40, 60]
    assert not EdgeProtocol().agreement(labels[:1]).any()


def test_errors_are_the_counted_pixels():
    label = np.roll(bar(1), 5, axis=1)
    right, false, missed = EdgeProtocol(tolerance=0, nms=False).errors(0.6 * bar(1), label[None], 0.5)
    assert [np.flatnonzero(plane[15]).tolist() for plane in (false, right, missed)] == [
        list(range(*ends)) for ends in ((10, 15), (15, 30), (30, 35))
    ]
