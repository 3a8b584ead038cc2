"""Chips over HTTP and on the command line: batches, concurrency, unknowns and tables."""

import csv
import json
import urllib.request
from pathlib import Path

import numpy as np
import pytest

from harness.bodies import npy, zipped
from harness.load import request_bytes, run_load
from tests.support.chips import CHIP, CHIP_MODELS, MODEL, ROUTE, picture, probabilities, simulated
from tests.support.commands import feedhorn, write

CHIPS = [picture(simulated(seed, 96 + seed), "PNG") for seed in range(40)]


def post_parts(http, files, **options):
    response = http.post(ROUTE, files=[("file", item) for item in files], params=options)
    assert response.status_code == 200, response.text
    return response.json()["results"]


def test_the_reply(http):
    reply = http.post(ROUTE, files={"file": ("tänk 1.png", CHIPS[0])}).json()
    [result] = reply["results"]
    assert reply["model"] == MODEL
    assert list(result) == ["name", "label", "confidence", "probabilities"]
    assert result["name"] == "tänk 1.png"
    assert len(result["probabilities"]) == 10
    assert probabilities(result).sum() == pytest.approx(1, abs=1e-4)
    assert result["confidence"] == probabilities(result).max()


def test_every_way_of_sending_gives_the_same_result(http, server, classify_chip):
    expected = classify_chip(npy(CHIP))["probabilities"]
    margin = np.pad(CHIP, ((0, 0), (4, 4)), constant_values=0).astype(float)
    margin[:, :4] = margin[:, -4:] = np.nan
    large = np.pad(margin, 300, constant_values=np.nan)  # past what is read on the event loop
    with urllib.request.urlopen(server.url + ROUTE, npy(CHIP)) as form_encoded:
        results = [
            json.load(form_encoded)["results"][0],
            classify_chip(iter([npy(CHIP)[:1000], npy(CHIP)[1000:]])),
            classify_chip(npy(large)),
            classify_chip(zipped({"a.npy": npy(CHIP)})),
            *post_parts(http, [("a", npy(CHIP))]),
            *post_parts(http, [("a", npy(CHIP)), ("a", npy(CHIP))]),
        ]
    assert [result["probabilities"] for result in results] == [expected] * 7


def test_a_bad_file_in_a_batch_is_named_and_the_rest_keep_their_places(http, classify_chip):
    files = {f"{index}.png": content for index, content in enumerate(CHIPS)}
    files |= {"0.png": b"", "17.png": CHIPS[17][:500], "39.png": npy(-CHIP.astype(float))}
    in_zip = http.post(ROUTE, content=zipped(files | {"__MACOSX/._1.png": b"x", "README.txt": b"x"})).json()["results"]
    assert in_zip == post_parts(http, files.items())
    assert [result["name"] for result in in_zip] == list(files)
    for index, result in enumerate(in_zip):
        if index in (0, 17, 39):
            assert result["label"] is None
            assert result["error"].startswith(f"{index}.png ")
        else:
            assert result["probabilities"] == classify_chip(CHIPS[index])["probabilities"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b'--b\r\nContent-Disposition: form-data; name="chip"\r\n\r\n' + CHIPS[0] + b"\r\n--b--\r\n", 400),
        (b'--b\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + CHIPS[0], 400),
        (b"--b--\r\n", 422),
    ],
    ids=["another name", "cut short", "no part"],
)
def test_a_bad_form(http, body, status):
    headers = {"content-type": "multipart/form-data; boundary=b"}
    assert http.post(ROUTE, content=body, headers=headers).status_code == status


@pytest.mark.parametrize("model", CHIP_MODELS)
def test_concurrent_requests_get_exactly_their_serial_answers(server, model):
    requests = [request_bytes(f"{ROUTE}?model={model}", chip, index % 2) for index, chip in enumerate(CHIPS)]
    serial = {}
    for index, request in enumerate(requests):
        [(_, serial[index])] = run_load(server.port, [request], connections=1, seconds=0).replies
    replies = run_load(server.port, requests, connections=len(CHIPS), seconds=0.2).replies
    assert len(replies) >= len(CHIPS)
    assert all(body == serial[index] for index, body in replies)


def test_foreign_pictures_are_unknown(classify_chip):
    rng, (rows, columns) = np.random.default_rng(1), np.indices((128, 128))
    pictures = [
        *(
            np.zeros((128, 128)),
            np.ones((54, 54)),
            rng.random((128, 128)),
            rng.rayleigh(size=(200, 90)),
            rows + columns,
        ),
        *((rows // 8 + columns // 8) % 2, np.hypot(rows - 64, columns - 64) < 15, (rows == 64) & (columns == 64)),
        rng.random((128, 128, 3)),
    ]
    assert [classify_chip(npy(array * 1.0))["label"] for array in pictures] == ["unknown"] * len(pictures)


def table(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.mark.usefixtures("in_empty_folder")
@pytest.mark.parametrize("remote", [False, True], ids=["here", "on a server"])
def test_predict_writes_a_folder_as_one_table(server, classify_chip, remote):
    place = ["--server", server.url] if remote else []
    good = {f"{index // 100}/{index:03}.png": CHIPS[index % 40] for index in range(200)}
    write({**good, '2/ü, "x".png': CHIPS[0], "2/z.png": b"x", ".DS_Store": b"x", "notes.txt": b"x"}, "chips")
    result = feedhorn("predict", MODEL, "chips", *place, status=1)
    assert "202/202" in result.stderr
    assert "Error: chips/2/z.png is of an unknown format" in result.stderr
    rows = table(f"chips-{MODEL}.csv")
    assert [row["name"] for row in rows] == [f"chips/{name}" for name in (*good, "2/z.png", '2/ü, "x".png')]
    assert [row["name"] for row in rows if row["error"] or not row["label"]] == ["chips/2/z.png"]
    expected = classify_chip(CHIPS[7])
    assert (rows[7]["label"], float(rows[7]["p_T72"])) == (expected["label"], expected["probabilities"]["T72"])
    feedhorn("predict", MODEL, "chips/2/z.png", "-o", "bad.json", *place, status=1)
    assert "unknown format" in json.loads(Path("bad.json").read_text())["results"][0]["error"]


@pytest.mark.usefixtures("in_empty_folder")
def test_predict_keeps_names_as_text_and_inputs_whole():
    write({"=1+1.png": CHIPS[0], "more.zip": zipped({"@a.png": CHIPS[1]}), "chip.csv": CHIPS[2]})
    feedhorn("predict", MODEL, "=1+1.png", "more.zip", "chip.csv", "-o", "out.csv")
    assert [row["name"] for row in table("out.csv")] == ["'=1+1.png", "'@a.png", "chip.csv"]
    assert "overwritten" in feedhorn("predict", MODEL, "chip.csv", "-o", "chip.csv", status=1).stderr
    assert ".csv or .json" in feedhorn("predict", MODEL, "chip.csv", "-o", "out.tif", status=1).stderr
    assert Path("chip.csv").read_bytes() == CHIPS[2]
