"""The bundled chip models on MSTAR, through HTTP."""

import numpy as np
import pytest
from PIL import Image

from feedhorn.bundles.catalog import Catalog
from harness.bodies import npy, zipped
from tests.support.chips import CHIP_MODELS, MODEL, ROUTE, picture


@pytest.fixture
def classify_part(http, real_data):
    """Pairs of a chip's folder and its result."""

    def classify_part(part, model=MODEL):
        folder = real_data / "mstar" / part
        body = zipped({path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.glob("*/*")})
        results = http.post(ROUTE, content=body, params={"model": model}).json()["results"]
        return [(result["name"].split("/")[0], result) for result in results]

    return classify_part


def published(model, part):
    return next(figure.metrics for figure in Catalog().get(model).manifest.figures if figure.split == part)


@pytest.mark.parametrize(
    ("model", "part"),
    [*((model, "fixed_gain/test") for model in CHIP_MODELS), (MODEL, "min_max/test"), (MODEL, "min_max/variants")],
)
def test_accuracy_is_the_published_figure(classify_part, model, part):
    shares = [(name, result["probabilities"]) for name, result in classify_part(part, model)]
    accuracy = np.mean([max(share, key=share.get) == name for name, share in shares if name in share])
    assert accuracy == pytest.approx(published(model, part)["overall_accuracy"], abs=0.003)


def test_the_unknown_object_is_refused_and_the_vehicles_are_kept(classify_part):
    for part, least, most in (("min_max/unknown", 0.95, 1), ("min_max/test", 0, 0.03), ("fixed_gain/test", 0, 0.03)):
        assert least <= np.mean([result["label"] == "unknown" for _, result in classify_part(part)]) <= most


@pytest.mark.parametrize("model", [MODEL, "mstar-bvmd-svm"])
def test_phoenix_files(classify_chip, real_data, model):
    paths = sorted((real_data / "mstar/phoenix").iterdir())
    assert [classify_chip(path.read_bytes(), model=model)["label"] for path in paths] == ["BMP2", "BTR70", "T72"]


@pytest.mark.parametrize(
    "save",
    [
        lambda chip: npy(np.log(chip + 1.0)),
        lambda chip: picture((255 * np.sqrt(chip / 255)).astype(np.uint8), "JPEG", "RGB"),
        lambda chip: picture(np.clip(3.0 * chip - 20, 0, 255).astype(np.uint8), "PNG"),
        lambda chip: picture(chip[20:, :-20], "TIFF"),
        lambda chip: npy(np.pad(chip, 200, "reflect")),
        lambda chip: npy(np.pad(chip[(len(chip) - 64) // 2 :, (len(chip) - 64) // 2 :][:64, :64], 32)),
    ],
    ids=["logarithm", "gamma in rgb", "clipped both ends", "off centre", "large", "black border"],
)
def test_chips_as_users_bring_them(classify_chip, real_data, save):
    right = []
    for path in sorted(real_data.glob("mstar/fixed_gain/test/*/*"))[::25]:
        with Image.open(path) as image:
            right.append(classify_chip(save(np.array(image)))["label"] == path.parent.name)
    assert np.mean(right) >= 0.95
