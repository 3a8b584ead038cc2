"""The ISAR simulator, and the recipe that learns from a folder."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh

from feedhorn.bundles.bundle import Bundle
from feedhorn.bundles.catalog import Catalog
from feedhorn.errors import BadBundle
from feedhorn.radar.isar.features import TwoScales
from feedhorn.radar.isar.imaging import Aperture
from feedhorn.radar.isar.masks import BODY, PANEL
from feedhorn.runtime.network import Network
from feedhorn_training.common.export import restored, run_torch
from feedhorn_training.isar import examples
from feedhorn_training.isar.losses import Adversarial, Batch
from feedhorn_training.isar.masked_images import MaskedImages
from feedhorn_training.isar.networks import Fcn, UNet
from feedhorn_training.isar.simulators.images import echo_of, imprecise, simulate
from feedhorn_training.isar.simulators.pose import Pose
from feedhorn_training.isar.simulators.satellites import FAMILIES, SET_LAYOUTS, from_mesh
from feedhorn_training.isar.simulators.scattering import MODELS
from feedhorn_training.isar.simulators.solids import box, plate
from feedhorn_training.shipped.isar import NEW
from tests.support.commands import feedhorn, feedhorn_train
from tests.support.isar import MASK, MODEL, decoded, mean_iou, turning

pytestmark = pytest.mark.usefixtures("in_empty_folder")


def posed(*solids):
    """As they are given: cross-range, range, height."""
    triangles, edges = (np.concatenate([getattr(solid, key) for solid in solids]) for key in ("triangles", "edges"))
    owners = (
        np.repeat(range(len(solids)), [len(getattr(solid, key)) for solid in solids]) for key in ("triangles", "edges")
    )
    return Pose(triangles, edges, *owners, np.array([solid.part for solid in solids]), np.eye(3))


CUBE_ON_PLATE = posed(box((0.25, 0.25, 0.25)), plate((-0.4, 0.2, 0), (0.4, 0.2, 0), 0.25, 0))


def test_the_mask_is_the_whole_outline_and_the_body_wins():
    mask = CUBE_ON_PLATE.mask(400)
    assert np.mean(mask == BODY) == pytest.approx(0.25**2, rel=0.03)
    assert np.mean(mask == PANEL) == pytest.approx(0.8 * 0.25 - 0.25 * 0.05, rel=0.03)
    assert (mask[200, 240], mask[100, 240], mask[200, 300]) == (BODY, PANEL, PANEL)


def test_a_body_shades_its_back_and_what_lies_behind_it():
    pose = posed(box((0.25, 0.25, 0.25)), plate((-0.4, 0.3, 0), (0.4, 0.3, 0), 0.2, 1))
    points = np.array([[0, -0.125, 0], [0, 0.125, 0], [0, 0.3, 0], [0.3, 0.3, 0]])
    assert pose.is_lit(points).tolist() == [True, False, False, True]


def test_the_echo_is_the_sum_over_its_points():
    aperture, shape = Aperture(0.2, 0.3), (40, 50)
    found = echo_of(np.array([[8 / 40, -11 / 50]]), np.ones(1), shape, aperture)
    expected = turning([(8, -11)], shape, aperture)
    np.testing.assert_allclose(found * expected[0, 0] / found[0, 0], expected, atol=0.01)


@pytest.mark.parametrize("scattering", MODELS)
@pytest.mark.parametrize("family", FAMILIES)
def test_each_image_lies_on_its_mask(family, scattering):
    rng = np.random.default_rng(0)
    scenes = [simulate(FAMILIES[family](rng), scattering, rng) for _ in range(3)]
    powers, masks = (
        np.abs([scene.image / np.abs(scene.image).mean() for scene in scenes]) ** 2,
        np.array([scene.mask for scene in scenes]),
    )
    assert set(np.unique(masks)) == {0, BODY, PANEL}
    assert powers[masks > 0].mean() > 5 * powers[masks == 0].mean()


def test_opposite_wings_lie_in_one_plane():
    wings = [solid for solid in FAMILIES["twin_wing"](np.random.default_rng(0)) if solid.part == PANEL]
    assert np.linalg.matrix_rank(np.concatenate([solid.triangles for solid in wings]).reshape(-1, 3), tol=1e-6) == 2


def test_imprecise_masks_are_off_but_not_by_much():
    rng = np.random.default_rng(0)
    assert 0.7 < np.mean([mean_iou(imprecise(MASK, rng), MASK) for _ in range(20)]) < 0.92


def test_a_mesh_with_named_parts():
    wing = trimesh.creation.box((6, 1.5, 0.05))
    trimesh.Scene({"bus": trimesh.creation.box((1, 2, 2)), "Solar wing": wing}).export("craft.glb")
    feedhorn_train("simulate-isar", "--mesh", "craft.glb", "--count", 3, "--echoes")
    assert [len(list(Path("isar", name).iterdir())) for name in ("images", "masks", "imprecise", "echoes")] == [3] * 4
    assert set(np.unique([decoded(path.read_bytes()) for path in Path("isar/masks").iterdir()])) == {0, BODY, PANEL}
    assert "Solar wing" in feedhorn_train("simulate-isar", "--mesh", "craft.glb", "--panels", "x", status=1).output


def test_the_frame_behind_the_cells_is_panel(tmp_path):
    bus, backing, cells = (
        trimesh.creation.box(size).apply_translation(at)
        for size, at in (((1, 1, 1), (0, 0, 0)), ((4, 1, 0.02), (3, 0, -0.03)), ((4, 1, 0.02), (3, 0, 0)))
    )
    trimesh.Scene({"rest": bus + backing, "solar": cells}).export(tmp_path / "craft.glb")
    solids = from_mesh(tmp_path / "craft.glb", re.compile("solar"))
    assert [len(solid.triangles) for solid in solids if solid.part == BODY] == [12]


def test_an_export_is_restored_to_train_on():
    weights = Catalog().get("isar-pix2pix").weights()
    batch = np.random.default_rng(0).random((1, 2, 256, 256), np.float32)
    upright, turned = run_torch(restored(UNet(), weights), np.concatenate([batch, batch[..., ::-1, ::-1]]))
    np.testing.assert_allclose(Network(weights)(batch)[0, :3], (upright + turned[:, ::-1, ::-1]) / 2, atol=1e-3)
    with pytest.raises(BadBundle, match="another network"):
        restored(Fcn(), weights)


def test_the_generator_learns_from_the_discriminator_and_neither_helps_the_other():
    torch.manual_seed(0)
    contest = Adversarial(UNet(), l1_weight=0, cross_entropy_weight=0)
    images, shares = torch.rand(4, 2, 256, 256), torch.rand(4, 3, 128, 128).softmax(1)
    contest(Batch(images, shares, torch.zeros(4, dtype=bool))).backward()
    small, made = images[:1, :, ::2, ::2], contest.segmenter(images).softmax(1)[:1]
    true, false = contest.discriminator(small, shares[:1]).sigmoid(), contest.discriminator(small, made).sigmoid()
    for network, loss in (
        (contest.segmenter.detail, -false.log()),
        (contest.discriminator, -(true * (1 - false)).log()),
    ):
        weight = next(network.parameters())
        [expected] = torch.autograd.grad(loss.mean(), weight, retain_graph=True)
        assert expected.any()
        torch.testing.assert_close(weight.grad, expected, rtol=1e-2, atol=1e-3 * expected.abs().max().item())
    assert sum(weights.numel() for weights in contest.segmenter.parameters()) < 4e6


@pytest.mark.parametrize("method", ["pix2pix", "fcn"])
def test_the_recipe_learns_from_a_folder(method):
    feedhorn_train("simulate-isar", "--count", 24, "--family", "plain", "--scattering", "filled")
    feedhorn_train("pix2pix", "--data", "isar", "--method", method, "--steps", 60, "--batch-size", 6, "--name", "mine")
    assert Bundle.open(Path("bundles/mine")).manifest.figures[0].samples == 2
    report = json.loads(feedhorn("evaluate", "mine", "--models", "bundles", "--data", "isar", "--json").stdout)
    assert report["mean_iou"] > 0.35


def test_the_bundled_model_is_trained_on_and_stays_good():
    feedhorn_train("simulate-isar", "--count", 8, "--family", "plain", "--scattering", "filled")
    options = ["--start", Catalog().get(MODEL).directory, "--steps", 4, "--batch-size", 2, "--learning-rate", 0.0002]
    feedhorn_train("pix2pix", "--data", "isar", *options, "--validation", 0.5, "--name", "mine")
    assert Bundle.open(Path("bundles/mine")).manifest.figures[0].metrics["mean_iou"] > 0.75


def test_a_batch_turns_each_image_with_its_mask():
    drawn = [examples.example(np.random.default_rng(seed)) for seed in range(16)]
    batch = MaskedImages(*zip(*drawn, strict=True)).batch(TwoScales(), 64, np.random.default_rng(0))
    on_target, brightness = 1 - batch.shares[:, 0], batch.images[:, 0, ::2, ::2]
    assert (brightness * on_target).sum() > 1.3 * (brightness * on_target.mT).sum()
    assert batch.is_other.any()
    assert not batch.shares[batch.is_other, PANEL].any()


@pytest.mark.parametrize("is_other", [False, True])
def test_only_a_satellite_teaches_which_part_is_which(is_other):
    scores = torch.nn.Conv2d(2, 3, 2, 2)
    torch.nn.init.zeros_(scores.weight), torch.nn.init.zeros_(scores.bias)
    all_body = torch.eye(3)[BODY].view(1, 3, 1, 1).expand(1, 3, 32, 32)
    Adversarial(scores, 400, 1200)(Batch(torch.rand(1, 2, 64, 64), all_body, torch.tensor([is_other]))).backward()
    background, body, panel = scores.bias.grad.tolist()
    assert background > 100
    assert (body == pytest.approx(panel, abs=1)) == is_other


def test_the_cards_figure_holds_on_other_images(engine):
    feedhorn_train("simulate-isar", "--count", 100, "--seed", 77, *(f"--family={name}" for name in SET_LAYOUTS))
    report = json.loads(feedhorn("evaluate", MODEL, "--data", "isar", "--json").stdout)
    [stated] = [figure for figure in engine.catalog.get(MODEL).manifest.figures if figure.split == NEW]
    assert report["mean_iou"] == pytest.approx(stated.metrics["mean_iou"], abs=0.04)
