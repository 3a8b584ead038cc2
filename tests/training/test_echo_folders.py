"""`feedhorn-train echo-fusion --data`, on point targets and radars unlike the bundled model's."""

import json
from pathlib import Path

import numpy as np
import pytest

from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import BadInput
from feedhorn.radar.echoes.echo import Radar
from feedhorn.tasks.echoes.reading import EchoOptions
from feedhorn_training.echoes.augmentation import augment
from feedhorn_training.echoes.examples import MIN_EXAMPLES, NO_LABEL
from feedhorn_training.echoes.labelled_echoes import read_folder
from feedhorn_training.echoes.simulators.echoes import noise, noisy, points
from harness.bodies import mat, npz
from tests.support.commands import feedhorn, feedhorn_train, write

pytestmark = pytest.mark.usefixtures("in_empty_folder")

RADAR = Radar(prf=1000, carrier=24e9, bandwidth=1e9)
LENGTHS = {"short": 0.6, "long": 1.5}


def dumbbell(length, seed, radar=RADAR, frequencies=32, pulses=130):
    """The variables of a file: two points, of which the fainter vibrates."""
    rng = np.random.default_rng(seed)
    swing = 0.01 * np.sin(2 * np.pi * (rng.uniform(10, 20) * np.arange(pulses) / radar.prf + rng.random()))
    ranges = np.stack([0 * swing, length + swing], 1) + rng.uniform(-1, 1)
    return {**noisy(points(ranges, np.array([1, 0.5]), radar, frequencies), 10, rng).parts, **vars(radar)}


def folder(name="data", seeds=range(3), lengths=LENGTHS, without=(), **form):
    for label, length in lengths.items():
        for seed in seeds:
            variables = {key: value for key, value in dumbbell(length, seed, **form).items() if key not in without}
            write({f"{label}/{seed}.npz": npz(**variables)}, name)


def read(pulses=None, only=(), **options):
    return read_folder(Path("data"), only, EchoOptions.parse(options), pulses, 0.1, 0)


def test_a_model_of_a_folder_knows_new_files_and_not_noise():
    folder(seeds=range(12))
    folder("new", range(20, 30))
    rng = np.random.default_rng(0)
    write({f"noise/{n}.mat": mat(wideband=noise((130, 32), rng), narrowband=noise((130,), rng)) for n in "ab"}, "new")
    output = feedhorn_train("echo-fusion", "--data", "data", "--steps", 100, "--batch-size", 32, "--name", "own").output
    assert "(4 samples)" in output
    assert "No class was taken for another" in output
    report = json.loads(feedhorn("evaluate", "own", "--models", "bundles", "--data", "new", "--json").stdout)
    assert report["samples"] == 22
    assert report["overall_accuracy"] > 0.95


def test_a_model_of_one_part_in_a_time_budget_refuses_the_other_part():
    folder(without=["wideband"])
    output = feedhorn_train("echo-fusion", "--data", "data", "--steps", 10**6, "--minutes", 0.02).output
    assert "steps were left out" in output
    bundle = Bundle.open(Path("bundles/echo-fusion"))
    assert bundle.manifest.training.parameters["examples"] < 20_000
    both = dumbbell(1, 0)
    write({"both.npz": npz(**both), "wide.npz": npz(wideband=both["wideband"])}, "in")
    feedhorn("predict", "echo-fusion", "in", "--models", "bundles", "-o", "out.json", status=1)
    usable, refused = json.loads(Path("out.json").read_text())["results"]
    assert usable["views"] == ["jtf"]
    assert "no narrowband echo" in refused["error"]


def test_the_views_are_those_of_most_files_and_other_radars_are_resampled():
    folder()
    folder(seeds=[3], radar=Radar(2000, 24e9, 2e9), frequencies=63, pulses=260)
    data = read()
    assert (data.features.radar, data.features.frequencies) == (RADAR, 32)
    assert (data.features.pulses, data.features.cells, data.features.only) == (120, 39, None)
    assert [len(own) for part in (data.training, data.validation) for own in part.values()] == [3, 3, 1, 1]
    assert {echo.radar.prf for part in (data.training, data.validation) for echo in part["long"]} == {1000}


def test_options_state_the_radar_the_window_and_the_classes():
    folder(lengths={**LENGTHS, "other": 1}, without=[*vars(RADAR), "narrowband"])
    data = read(40, ["long", "other"], **vars(RADAR))
    assert (data.features.radar, data.features.pulses, data.features.only) == (RADAR, 40, "wideband")
    assert list(data.training) == ["long", "other"]


def test_the_cells_hold_the_longest_class():
    folder(lengths={"short": 1, "long": 12}, frequencies=256)
    features = read().features
    assert 12 < features.cells / 2 * 1.5e8 / features.cell_rate < 13


def test_a_part_that_a_file_lacks_has_no_label():
    folder(lengths={"a": 1}, without=["wideband"])
    folder(lengths={"b": 1})
    data = read()
    examples = augment(data.training, data.features, MIN_EXAMPLES, None, np.random.default_rng(0))
    assert set(map(tuple, examples.labels)) == {(NO_LABEL, 0), (NO_LABEL, 2), (1, 1), (2, 2)}


ECHO = npz(**dumbbell(1, 0))
REFUSED = {
    "a damaged file": ({"long/x.npz": ECHO[:-30]}, r"x\.npz.*damaged"),
    "a short record": ({"long/x.npz": npz(**dumbbell(1, 0, pulses=30))}, r"x\.npz is too short"),
    "a slower radar": ({"long/x.npz": npz(**dumbbell(1, 0, Radar(500, 24e9, 1e9)))}, r"x\.npz has 500 pulses a second"),
    "another band": ({"long/x.npz": npz(**dumbbell(1, 0, Radar(1000, 10e9, 1e9)))}, r"x\.npz is at 10 GHz"),
    "a small class": ({"rare/x.npz": ECHO}, "at least 3 echoes"),
    "a class named unknown": ({"Unknown/x.npz": ECHO}, "Rename"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_learnt_is_named(case):
    files, reason = REFUSED[case]
    folder()
    write(files, "data")
    with pytest.raises(BadInput, match=reason):
        read()


@pytest.mark.parametrize(("options", "reason"), [(["--pulses", 50], "multiple of 20"), (["--only", "a,b"], "--data")])
def test_options_that_do_not_apply_are_refused(options, reason):
    assert reason in feedhorn_train("echo-fusion", *options, status=1).output


def test_a_start_for_another_radar_is_refused(engine):
    folder()
    start = engine.model("echo-fusion").bundle.directory
    assert "Leave out --start" in feedhorn_train("echo-fusion", "--data", "data", "--start", start, status=1).output
