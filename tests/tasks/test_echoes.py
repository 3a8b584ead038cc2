"""POST /v1/echoes/classify, on a real server."""

import csv
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from feedhorn.radar.echoes.echo import Echo, Radar
from feedhorn_training.echoes.simulators.bodies import CLASSES, spheroid
from feedhorn_training.echoes.simulators.echoes import RADAR, Signature, moved, noise_alone, noisy
from harness.bodies import mat, npy, npz, zipped
from harness.products import mat_73
from tests.support.chips import probabilities
from tests.support.commands import feedhorn, write
from tests.support.echoes import MODEL, MOTION, ROUTE, simulated

ECHO = simulated(snr_db=-8)  # so faint that a change would show in the probabilities
WIDE, NARROW = ECHO.values()
PLAUSIBLE_HZ = RADAR.frequencies(101)


@pytest.fixture(scope="module")
def classify(http):
    def classify(content, **options):
        response = http.post(ROUTE, content=npz(**content) if isinstance(content, dict) else content, params=options)
        assert response.status_code == 200, response.text
        [result] = response.json()["results"]
        return result

    return classify


@pytest.mark.parametrize("name", CLASSES)
def test_each_class_from_both_parts_or_either(classify, name):
    both = simulated(name, 20)
    results = [classify(both), *(classify({part: samples}) for part, samples in both.items())]
    assert [result["label"] for result in results] == [name] * 3
    assert [result["views"] for result in results] == [["hrrp", "jtf", "rid"], ["hrrp", "rid"], ["jtf"]]
    assert list(results[0]["probabilities"]) == list(CLASSES)
    assert classify(moved(Echo(*simulated(name, 0).values(), RADAR), -3.3, 7j).parts)["label"] == name


def test_noise_a_sphere_and_other_conventions_are_unknown(classify):
    rng = np.random.default_rng(0)
    sphere = noisy(Signature(spheroid(0.7, 0.35, 0.3), 20, 26).echo(MOTION), 15, rng)
    wideband = simulated()["wideband"]
    echoes = [noise_alone(rng).parts, sphere.parts, {"wideband": wideband.T}, {"wideband": wideband.conj()}]
    assert [classify(echo)["label"] for echo in echoes] == ["unknown"] * 4


SAME = {
    "compressed": npz(True, **ECHO),
    "complex128, by columns, big-endian": npz(wideband=np.asfortranarray(WIDE.astype(">c16")), narrowband=NARROW),
    "a tiny gain": npz(wideband=WIDE.astype(complex) * 1e-200, narrowband=NARROW * 1e-25),
    "a huge gain": npz(wideband=WIDE.astype(complex) * 1e200, narrowband=NARROW * 1e25),
    "spare axes": npz(wideband=WIDE[None], narrowband=NARROW[:, None]),
    "capitals and other variables": npz(Wideband=WIDE, NARROW_BAND=NARROW, label="x", notes={"a": 1}, f=2.0),
    "100 pulses": npz(wideband=WIDE[:100], narrowband=NARROW[:100]),
    "its parameters": npz(**ECHO, PRF=200, fc=10e9, bandwidth_hz=2e9, frequencies=PLAUSIBLE_HZ, t=np.arange(101) / 200),
    "descending frequencies": npz(
        wideband=WIDE[:, ::-1], narrowband=NARROW, freq=PLAUSIBLE_HZ[::-1].astype(np.float32)
    ),
    "offsets from the carrier": npz(**ECHO, frequencies=PLAUSIBLE_HZ - 10e9),
    "mat 5": mat(**ECHO, prf=200, label="x", radar={"name": "y"}),
    "mat 5, plain": mat(False, **ECHO),
    "mat 7.3": mat_73(wideband=WIDE, narrowband=NARROW[None], prf=np.array([[200.0]])),
    "in a zip": zipped({"echoes/a.npz": npz(**ECHO), "__MACOSX/._a.npz": b"", "README.txt": b""}),
}


@pytest.mark.parametrize("case", SAME)
def test_a_file_as_users_save_it_gives_the_same_result(classify, case):
    expected = probabilities(classify(ECHO))
    np.testing.assert_allclose(np.log(probabilities(classify(SAME[case])) + 1e-5), np.log(expected + 1e-5), atol=0.05)


def test_an_empty_variable_is_an_absent_part(classify):
    assert classify(mat(wideband=[], narrowband=NARROW))["views"] == ["jtf"]
    assert classify({"wideband": WIDE, "narrowband": None})["views"] == ["hrrp", "rid"]


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize(
    ("radar", "pulses", "frequencies"),
    [(Radar(1000), 500, 101), (Radar(270), 140, 256), (Radar(200, 10e9, 4e9), 101, 201), (Radar(200, 9.5e9), 101, 70)],
)
def test_another_radar_is_resampled(classify, name, radar, pulses, frequencies):
    echo = simulated(name, 20, pulses, radar, frequencies)
    assert classify({**echo, **vars(radar)})["label"] == name
    assert classify({**echo, "prf": 50}, **vars(radar))["label"] == name
    assert classify({"narrowband": echo["narrowband"]}, **vars(radar))["label"] == name


def test_a_faster_radar_gives_the_views_of_the_models_own(classify):
    slow, fast = simulated(snr_db=np.inf, pulses=201), simulated(snr_db=np.inf, pulses=301, radar=Radar(300))
    assert [window["start"] for window in classify(fast, prf=300)["windows"]] == [0, 0.505]
    np.testing.assert_allclose(probabilities(classify(fast, prf=300)), probabilities(classify(slow)), atol=0.01)


def test_a_long_record_is_classified_in_windows_that_cover_it(classify):
    record, noise = simulated("flat_cone_cylinder", pulses=4050), noise_alone(np.random.default_rng(0)).parts
    for part, samples in record.items():
        samples[:101], samples[101:300] = noise[part], 0
    result = classify(record)
    starts, labels = ([window[key] for window in result["windows"]] for key in ("start", "label"))
    assert (len(starts), starts[0], starts[-1]) == (41, 0, 19.75)
    assert np.diff(starts).max() <= 0.5
    assert [labels[0], labels[2], *set(labels[4:])] == ["unknown", "unknown", "flat_cone_cylinder"]
    assert (result["label"], result["confidence"]) == ("flat_cone_cylinder", pytest.approx(1, abs=0.02))


HOLED = WIDE.copy()
HOLED[17, 3] = complex(0, np.nan)
REFUSED = {
    "empty": (b"", {}, 422, "empty"),
    "a bare array": (npy(WIDE), {}, 415, "npy file"),
    "text": (b"1,2,3", {}, 415, "unknown format"),
    "cut short": (npz(**ECHO)[:-30], {}, 422, "damaged"),
    "a flipped byte": (npz(**ECHO)[:9000] + b"?" + npz(**ECHO)[9001:], {}, 422, "damaged"),
    "mat, cut short": (mat(**ECHO)[:5000], {}, 422, "damaged"),
    "other names": (npz(data=WIDE), {}, 422, "variables are data"),
    "a struct": (mat(echo=ECHO), {}, 422, "struct"),
    "twins": (npz(wideband=WIDE, Wideband=WIDE), {}, 422, "Keep one"),
    "real": (npz(wideband=np.abs(WIDE)), {}, 422, "real-valued"),
    "real, as complex": (npz(narrowband=np.abs(NARROW) + 0j), {}, 422, "real-valued"),
    "zeros": (npz(wideband=WIDE, narrowband=0 * NARROW), {}, 422, "zero throughout"),
    "NaN": (npz(wideband=HOLED), {}, 422, "pulse 17"),
    "infinity": (npz(narrowband=np.full(101, complex(np.inf))), {}, 422, "not finite"),
    "short": (npz(wideband=WIDE[:60]), {}, 422, "too short"),
    "short for its rate": (npz(**ECHO), {"prf": 400}, 422, "needs 199"),
    "one number": (npz(narrowband=1j), {}, 422, "too short"),
    "a stack": (npz(wideband=np.stack([WIDE, WIDE])), {}, 422, "shape"),
    "two lengths": (npz(wideband=WIDE, narrowband=np.tile(NARROW, 2)), {}, 422, "same pulses"),
    "frequency by pulse": (npz(wideband=np.tile(WIDE, (3, 1)).T), {}, 422, "If the axes are right"),
    "a slow radar": (npz(**ECHO, prf=100), {}, 422, "aliasing"),
    "a narrow band": (npz(**ECHO), {"bandwidth": 5e8}, 422, "range resolution"),
    "another band": (npz(wideband=WIDE, frequencies=PLAUSIBLE_HZ + 25e9), {}, 422, "35 GHz"),
    "another carrier": (npz(narrowband=NARROW, fc=3e9), {}, 422, "3 GHz"),
    "wide steps": (npz(wideband=WIDE[:, ::4]), {"bandwidth": 2e9}, 422, "80 MHz apart"),
    "gigahertz": (npz(**ECHO, frequencies=PLAUSIBLE_HZ / 1e9), {}, 422, "in hertz"),
    "gigahertz in the query": (npz(**ECHO), {"carrier": 10}, 422, "in hertz"),
    "no number": (npz(**ECHO), {"prf": "nan"}, 422, "prf"),
    "a contradiction": (npz(**ECHO, frequencies=PLAUSIBLE_HZ, bandwidth=1e9), {}, 422, "another variable"),
    "uneven frequencies": (npz(**ECHO, frequencies=np.geomspace(9e9, 11e9, 101)), {}, 422, "even steps"),
    "too few frequencies listed": (npz(**ECHO, frequencies=PLAUSIBLE_HZ[:50]), {}, 422, "lists 50"),
    "too long": (npz(True, narrowband=np.zeros(2**20 + 1, np.complex64)), {}, 413, "limit"),
    "a chip model": (npz(**ECHO), {"model": "mstar-robust"}, 404, "echo-fusion"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_input_is_refused_with_its_cause(http, case):
    content, options, status, cause = REFUSED[case]
    response = http.post(ROUTE, content=content, params=options)
    assert response.status_code == status, response.text
    assert cause in response.json()["detail"]


def test_several_files_keep_their_order_and_a_bad_one_harms_no_other(http, classify):
    files = {name: npz(**simulated(name, -5)) for name in CLASSES} | {"bad": b"?", "last": mat(**ECHO)}
    for request in ({"files": [("file", item) for item in files.items()]}, {"content": zipped(files)}):
        results = http.post(ROUTE, **request).json()["results"]
        assert [result["name"] for result in results] == list(files)
        assert "unknown format" in results.pop(4)["error"]
        for result in results:
            np.testing.assert_allclose(probabilities(result), probabilities(classify(files[result["name"]])), atol=1e-4)


def test_concurrent_callers_get_their_own_results(classify):
    bodies = [save(**simulated(name, 10, pulses)) for name in CLASSES for pulses in (101, 250) for save in (npz, mat)]
    with ThreadPoolExecutor(16) as callers:
        results = list(callers.map(classify, 4 * bodies))
    assert [result["label"] for result in results] == 4 * [name for name in CLASSES for _ in range(4)]
    assert [len(result["windows"]) for result in results] == 16 * [1, 1, 3, 3]


def test_the_api_says_that_the_data_is_simulated(http):
    assert (
        "simulated echoes of generic shapes" in http.get("/openapi.json").json()["paths"][ROUTE]["post"]["description"]
    )
    model = http.get(f"/v1/models/{MODEL}").json()
    assert "simulated echoes of generic shapes" in model["notes"][0]
    assert all(entry["simulated"] for entry in [model["training"], *model["figures"]])


@pytest.mark.usefixtures("in_empty_folder")
def test_predict_writes_a_table_with_the_views(server):
    write({"a.npz": b"?", "b.mat": mat(**simulated("flat_cone")), "c.npz": npz(wideband=simulated()["wideband"])}, "in")
    feedhorn("predict", MODEL, "in", status=1)
    feedhorn("predict", MODEL, "in", "--server", server.url, "-o", "out.json", status=1)
    rows = list(csv.DictReader(Path(f"in-{MODEL}.csv").read_text().splitlines()))
    assert [(row["label"], row["views"]) for row in rows] == [
        ("", ""),
        ("flat_cone", "hrrp jtf rid"),
        ("round_cone", "hrrp rid"),
    ]
    assert [result["views"] for result in json.loads(Path("out.json").read_text())["results"]][2] == ["hrrp", "rid"]
