"""What the robust chip recipe finds out about a user's chips, and its model of chips without shadows."""

import numpy as np
import pytest
from rasterio.transform import Affine

from feedhorn.bundles.bundle import Bundle
from feedhorn.radar.chips.target import RankedMiddle
from feedhorn.radar.chips.windows import central
from feedhorn.runtime.engine import Model
from feedhorn.runtime.network import Network
from feedhorn.tasks.chips.classifier import classifier_of
from feedhorn.tasks.chips.reading import ChipOptions
from feedhorn_training.chips.datasets.duplicates import duplicate_groups, held_out
from feedhorn_training.chips.datasets.labelled_chips import ChipFolder, Chips
from feedhorn_training.chips.datasets.layout import MAX_SIDE, MIN_SIDE, Layout
from feedhorn_training.chips.recipes.chips import default_steps
from feedhorn_training.chips.simulator import boxy_target, ground
from feedhorn_training.chips.views.general import GeneralViews
from harness.bodies import geotiff, npy
from tests.support.commands import feedhorn_train, write

SIDES = {"bar": 40, "ring": 56}  # in training, a chip's size gives its class away


def shape(rng, name, side):
    """A faint, speckled outline with no shadow."""
    rows, columns = np.indices((side, side)) - side / 2 + rng.uniform(-2, 2, (2, 1, 1))
    angle = rng.uniform(0, np.pi)
    bar = (abs(rows * np.cos(angle) + columns * np.sin(angle)) < 2) & (np.hypot(rows, columns) < 17)
    outline = bar if name == "bar" else abs(np.hypot(rows, columns) - 14) < 1
    return (ground(rng, side) * (1 + 3 * outline)).astype(np.float32)


def on_a_map(chip, size):
    return geotiff(chip[None], crs="EPSG:32631", transform=Affine.scale(size, -size))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("shapes")
    write({f"{name}/{i}": on_a_map(shape(rng, name, SIDES[name]), 1.5) for name in SIDES for i in range(30)}, folder)
    return folder


def test_shapes_are_learnt_and_the_size_of_a_chip_is_not(data, tmp_path):
    output = feedhorn_train("chips", "--data", data, "--out", tmp_path, "--steps=100", "--batch-size=20").output
    assert "Targets without clear shadows. The network sees 32 x 32 pixels." in output
    assert "No class was taken for another" in output
    assert "\r" not in output
    bundle, rng = Bundle.open(tmp_path / "chips"), np.random.default_rng(1)
    assert bundle.manifest.pixel_size == [1.5, 1.5]
    classify = classifier_of(Model(bundle, Network(bundle.weights()))).classify
    swapped = {"bar": SIDES["ring"], "ring": SIDES["bar"]}
    assert np.mean([classify(shape(rng, name, swapped[name]), "").label == name for name in [*SIDES] * 20]) >= 0.85
    others = [boxy_target(rng, 64, 20, 12, heading) for heading in range(10)] + [ground(rng, 48) for _ in range(10)]
    assert np.mean([classify(chip.astype(np.float32), "").label == "unknown" for chip in others]) >= 0.8


def test_a_views_size_tells_nothing_of_its_class(data):
    chips = ChipFolder(data, (), ChipOptions.parse({}), 0, 0).load(RankedMiddle(64)).training
    views, rng = GeneralViews(chips, 64, mirror=True, augmented=0.5), np.random.default_rng(0)
    small, large = ([np.count_nonzero(views.of_chip(rng, index)) for _ in range(300)] for index in (0, -1))
    assert np.quantile(small, (0.25, 0.75)) == pytest.approx(np.quantile(large, (0.25, 0.75)), rel=0.08)


@pytest.mark.parametrize("side", [MIN_SIDE, 128, MAX_SIDE])
def test_tight_crops_give_views_at_any_side(data, side):
    chips = ChipFolder(data, (), ChipOptions.parse({}), 0, 0).load(RankedMiddle(side)).training
    views, rng = GeneralViews(chips.where(np.arange(60) % 30 == 0), side, True, 0.5), np.random.default_rng(0)
    found = np.stack([views.of_chip(rng, 1), *(views.of_outlier(rng) for _ in range(4000 // side))])
    assert found.shape[1:] == (1, side, side)
    assert np.isfinite(found).all()


@pytest.mark.parametrize(("count", "distinct", "steps"), [(180, 180, 1000), (9000, 800, 3200), (9000, 9000, 6000)])
def test_the_default_steps_follow_the_distinct_chips(count, distinct, steps):
    assert default_steps(Chips([], [], np.zeros(count, int), np.arange(count) % distinct)) == steps


def test_training_chips_are_brought_to_one_pixel_size(tmp_path):
    rng = np.random.default_rng(0)
    sizes = {"a/1": 1, "a/2": 1, "a/3": 0.5, "b/1": 1, "b/2": 1.25}
    write({name: on_a_map(shape(rng, "bar", 40), size) for name, size in sizes.items()}, tmp_path)
    write({"b/3": npy(shape(rng, "bar", 40))}, tmp_path)
    data = ChipFolder(tmp_path, (), ChipOptions.parse({}), 0, 0).load(RankedMiddle(64))
    assert data.pixel_size == (1, 1)
    assert [len(chip) for chip in data.training.amplitudes] == [40, 40, 20, 40, 50, 40]
    write({"b/4": on_a_map(shape(rng, "bar", 40), 10)}, tmp_path)
    assert "too coarse" in feedhorn_train("chips", "--data", tmp_path, "--out", tmp_path / ".out", status=1).output


@pytest.mark.parametrize(("length", "least", "most"), [(30, 64, 64), (100, 100, 144)])
def test_the_square_holds_the_largest_class(length, least, most):
    rng = np.random.default_rng(0)
    sizes = {"small": (16, 12), "large": (length, length / 3)}
    layout = Layout.of({name: [boxy_target(rng, 200, *sizes[name], turn) for turn in range(8)] for name in sizes})
    assert least <= layout.side <= most
    assert not layout.cut_by(layout.side)
    assert layout.cut_by(24) == ["large"]


def test_near_duplicates_are_found_whatever_their_crop_and_stretch():
    rng = np.random.default_rng(0)
    originals = [shape(rng, "ring", 80) for _ in range(60)]
    copies = [np.minimum(40 * np.sqrt(chip[9:, :-14]), 90).round() for chip in originals]
    groups = duplicate_groups([*originals, *copies, *(central(chip, 64) for chip in originals)])
    assert len(set(groups)) == 60
    assert (groups.reshape(3, 60) == groups[:60]).all()


@pytest.mark.parametrize("seed", range(10))
def test_validation_parts_no_group_and_empties_no_class(seed):
    rng = np.random.default_rng(seed)
    groups = np.unique(rng.integers(20, size=40), return_inverse=True)[1]
    labels = np.where(rng.random(40) < 0.9, groups % 4, rng.integers(4, size=40))
    held = held_out(labels, groups, rng.uniform(0.01, 0.5), rng)
    assert held.any()
    assert not set(groups[held]) & set(groups[~held])
    assert set(labels[~held]) == set(labels)


@pytest.mark.parametrize(
    ("part", "shadows", "sides"), [("airliners", False, (112, 160)), ("mstar/min_max/train", True, (64, 64))]
)
def test_the_layout_of_real_chips(real_data, part, shadows, sides):
    layout = ChipFolder(real_data / part, (), ChipOptions.parse({}), 0, 0).layout(None)
    assert layout.shadows is shadows
    assert sides[0] <= layout.side <= sides[1]
