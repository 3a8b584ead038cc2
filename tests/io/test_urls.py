"""Scenes by URL: what is fetched, what is refused, and what outlasts a fault."""

import random
import shutil
import ssl
import subprocess
from contextlib import closing, suppress

import numpy as np
import pytest
import rasterio.shutil
import tifffile
from rasterio.enums import ColorInterp
from rasterio.io import MemoryFile

from feedhorn.core.tiles import plan_tiles
from feedhorn.errors import BadInput, Conflict, Forbidden, NotFound, SourceFailed, UnsupportedFormat
from feedhorn.io.sources import fetcher
from feedhorn.io.sources.remote import FIRST_BYTES, remote_files
from feedhorn.settings import Settings
from feedhorn.tasks.polsar.reading import SceneOptions
from feedhorn.urls import Url
from harness.bodies import zipped
from tests.support import dual_pol
from tests.support.damage import damaged
from tests.support.dual_pol import layer_tiffs, tiff
from tests.support.object_stores import web_server
from tests.support.products import GRID
from tests.support.scenes import planes_of, snap_geotiff

POWER = np.tile(dual_pol.powers(), (1, 7, 8))
TILED = tiff(POWER, tiled=True)
MASK = np.tri(*POWER.shape[1:], dtype=bool)


def cog(content, **options):
    with MemoryFile(content) as source, MemoryFile() as target:
        rasterio.shutil.copy(source.name, target.name, driver="COG", **options)
        return bytes(target.read())


def with_alpha():
    with MemoryFile() as file:
        shape = dict(zip(("height", "width"), MASK.shape, strict=True))
        with file.open(driver="GTiff", count=4, dtype="float32", tiled=True, **shape) as dataset:
            dataset.colorinterp = [*dataset.colorinterp[:3], ColorInterp.alpha]
            dataset.write(np.array([*POWER, POWER[0], 255 * MASK]))
            dataset.descriptions = ("VV", "VH", "angle", "")
        return bytes(file.read())


FORMS = {
    "COG": lambda: {"a.tif": cog(TILED, blocksize=256)},
    "COG with a mask": lambda: {"a.tif": cog(tiff(POWER, mask=MASK), blocksize=256)},
    "alpha": lambda: {"a.tif": with_alpha()},
    "planar, small tiles": lambda: {"a.tif": tiff(POWER, tiled=True, blockxsize=64, blockysize=32, interleave="band")},
    "strips, BigTIFF": lambda: {"a.tif": tiff(POWER, compress="deflate", bigtiff="yes", endianness="big")},
    "sparse": lambda: {"a.tif": tiff(POWER * MASK, tiled=True, sparse_ok=True)},
    "SNAP's": lambda: {"a.tif": snap_geotiff(POWER, ["Sigma0_VV", "Sigma0_VH"])},
    "a folder for each channel": lambda: layer_tiffs("{}/a b.tif", POWER, tiled=True),
    "dates": lambda: dual_pol.season(2020),
    "a sidecar": lambda: {"a.tif": tiff(POWER, transform=None, crs=None), "a.tfw": b"20 0 0 -10 500010 5799995"},
    "zip": lambda: {"a.zip": zipped({"a.tif": TILED})},
}


@pytest.fixture
def web():
    with web_server() as server:
        yield server


@pytest.fixture
def other():
    """A server outside the list."""
    with web_server() as server:
        server.put({"a.tif": TILED})
        yield server
    assert not server.requests


@pytest.fixture
def at(web, workspace, monkeypatch):
    """Opens URLs as a scene, with the web server's folder `data` as the only prefix."""
    monkeypatch.setattr(fetcher, "PAUSES", (0, 0, 0))
    with closing(fetcher.Fetcher([Url.parse(f"{web.url}/data")], cloud_metadata=False)) as own:

        def at(*urls, **options):
            files = remote_files([Url.parse(url) for url in urls], own, workspace)
            return SceneOptions.parse(options).open(files, workspace)

        yield at


@pytest.mark.parametrize("form", FORMS)
def test_a_url_gives_the_scene_of_an_upload(web, at, opened, form):
    files, web.query = FORMS[form](), "signature=a%2Fb_VV.tif&date=19990101"
    scene, expected = at(*(f"{url}?{web.query}" for url in web.put(files))), opened(files)
    np.testing.assert_array_equal(planes_of(scene), planes_of(expected))
    assert (scene.georeference, scene.dates) == (expected.georeference, expected.dates)


def test_a_bbox_fetches_the_header_once_and_only_its_blocks(web, at, tmp_path):
    large = np.tile(POWER, (1, 2, 2))
    (path := tmp_path / "a.tif").write_bytes(cog(tiff(large), blocksize=256, compress="none"))
    (left, top), (right, bottom) = GRID @ (560, 300), GRID @ (980, 470)
    scene = at(*web.put({"a.tif": path.read_bytes()}), bbox=f"{left},{bottom},{right},{top}")
    np.testing.assert_array_equal(planes_of(scene), large[:, 300:470, 560:980])
    with tifffile.TiffFile(path) as file:
        offsets, sizes = file.pages[0].dataoffsets, file.pages[0].databytecounts
    assert web.sent[0] == range(FIRST_BYTES)
    assert {byte for span in web.sent[1:] for byte in (span.start, span.stop)} <= {
        byte for tile in (8, 9) for byte in (offsets[tile], offsets[tile] + sizes[tile])
    }
    assert sum(map(len, web.sent)) <= FIRST_BYTES + sizes[8] + sizes[9] + 8


def test_a_whole_scene_is_fetched_once_in_merged_and_parallel_requests(web, at, workspace):
    content = cog(tiff(np.tile(POWER, (1, 2, 12))), blocksize=256, compress="none", overviews="none")
    scene = at(*web.put({"a.tif": content}))
    web.delay, web.most_at_once, before = 0.3, 0, len(web.requests)
    for tile in plan_tiles(scene.shape, 4, 1, max_pixels=2**19):
        scene.read(tile.window)
    assert len(web.requests) - before < 170 / 3  # its number of tiles
    assert web.most_at_once >= 4
    assert sum(map(len, web.sent)) < len(content) + 2 * FIRST_BYTES
    assert len(list(workspace.directory.glob("*"))) < 4


@pytest.mark.parametrize(
    "form",
    [
        "{other}/data/a.tif",
        "{web}/data-old/a.tif",
        "{web}/data%2Fa.tif",
        "{web}/a.tif?/data/",
        "{web}/data/../a.tif",
        "{web}/data/%2e%2E/a.tif",
        "{web}/data/%252e%252e/a.tif",
        "{web}/data/..%2fa.tif",
        "{web}/data/..;/a.tif",
        "{web}/data/..%5ca.tif",
        "{web}/data/%c0%ae%c0%ae/a.tif",
        "{web}/data/.\t./a.tif",
        "{web}@{other_host}/data/a.tif",
        "{other}#@{web_host}/data/a.tif",
        "{other}\\@{web_host}/data/a.tif",
        "https://{web_host}/data/a.tif",
        "/vsicurl/{other}/data/a.tif",
    ],
)
def test_nothing_outside_the_prefixes_is_requested(web, other, at, form):
    url = form.format(web=web.url, other=other.url, web_host=web.url[7:], other_host=other.url[7:])
    with pytest.raises((Forbidden, BadInput)):
        at(*web.put({"a.tif": TILED}), url)
    assert not web.requests
    if not url.startswith("/"):
        web.redirects["/data/a.tif"] = url
        with pytest.raises(Forbidden, match="redirects"):
            at(f"{web.url}/data/a.tif")
        assert web.requests == ["/data/a.tif"]


def test_a_redirect_within_the_prefixes_is_followed(web, at):
    web.put({"stored": TILED})
    web.redirects |= {"/data/a.tif": "stored?signature=1", "/data/loop.tif": "loop.tif"}
    np.testing.assert_array_equal(planes_of(at(f"{web.url}/data/a.tif")), POWER)
    with pytest.raises(SourceFailed, match="redirects more than"):
        at(f"{web.url}/data/loop.tif")


def test_references_in_a_file_are_not_followed(web, other, at):
    target = f"/vsicurl/{other.url}/data/a.tif"
    band = f'<VRTRasterBand dataType="Float32"><SimpleSource><SourceFilename>{target}</SourceFilename></SimpleSource>'
    vrt = f'<VRTDataset rasterXSize="9" rasterYSize="9">{band}</VRTRasterBand></VRTDataset>'
    with pytest.raises(UnsupportedFormat):
        at(*web.put({"a.tif": vrt.encode()}))
    with MemoryFile() as file:
        with file.open(driver="GTiff", count=2, height=630, width=720, dtype="float32", tiled=True) as dataset:
            dataset.write(POWER)
            dataset.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=target)
        planes_of(at(*web.put({"a.tif": bytes(file.read())}), channels="VV,VH", looks="2"))
    assert set(web.requests) == {"/data/a.tif"}


def test_passing_faults_are_retried(web, at):
    [url] = web.put({"a.tif": TILED})
    web.faults += [503, "cut", 429, None, 500, "cut"]
    np.testing.assert_array_equal(planes_of(at(url)), POWER)
    web.faults += [503] * 4
    with pytest.raises(SourceFailed, match=r"a\.tif in 4 attempts \(status 503\)"):
        at(f"{url}?signature=1")


@pytest.mark.parametrize("etag_form", ['"{}"', 'W/"{}"'])
@pytest.mark.parametrize("replacement", [TILED[:-1] + b"\1", None], ids=["changed", "gone"])
def test_an_object_that_changes_is_reported(web, at, etag_form, replacement):
    web.etag_form = etag_form
    scene = at(*web.put({"a.tif": TILED}), bbox="500000,5799000,501000,5800000")
    web.put({"a.tif": replacement})
    with pytest.raises(Conflict, match=r"a\.tif changed or was removed"):
        scene.read((slice(0, 600), slice(0, 700)))


def test_other_failures_name_their_cause(web, at):
    whole, empty, short = web.put({"a.tif": TILED, "empty.tif": b"", "short.tif": cog(TILED)[:-9999]})
    with pytest.raises(NotFound, match="no object"):
        at(f"{web.url}/data/absent.tif")
    with pytest.raises(BadInput, match="is empty"):
        at(empty)
    with pytest.raises(BadInput, match=r"short\.tif is damaged or cut short"):
        planes_of(at(short))
    web.has_ranges = False
    with pytest.raises(BadInput, match="does not answer range requests"):
        at(whole)


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL's command is not installed")
def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = f"openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out own.pem {subject}"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "key.pem")

    def read(url):
        with closing(fetcher.Fetcher(None, cloud_metadata=False)) as own:
            return own.read(Url.parse(url), range(9), None, lambda: None)[0]

    with web_server(context) as web:
        [url] = web.put({"a.tif": TILED})
        with pytest.raises(SourceFailed, match="not trusted"):
            read(url)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "own.pem"))
        assert read(url) == TILED[:9]


def test_a_damaged_tiff_is_read_or_refused(web, at):
    seed = cog(tiff(POWER[:, :200, :200], mask=MASK[:200, :200]), blocksize=128)
    for number in range(60):
        with suppress(BadInput):
            scene = at(*web.put({"a.tif": damaged(seed, random.Random(number))}))
            scene.read((slice(0, 200), slice(0, 200)))


@pytest.mark.parametrize("prefix", ["https://", "/data", "https://user:secret@localhost/", "https://localhost/?secret"])
def test_a_bad_prefix_is_refused_and_not_quoted(prefix):
    with pytest.raises(BadInput, match="input_urls") as raised:
        Settings.load(input_urls=prefix)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("is_on", [False, True])
def test_the_metadata_service_is_asked_only_if_turned_on(web, monkeypatch, is_on):
    web.put({"a.tif": TILED}, "bucket")
    with web_server() as metadata, closing(fetcher.Fetcher(None, cloud_metadata=is_on)) as own:
        monkeypatch.setenv("AWS_ENDPOINT_URL", web.url)
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata.url)
        monkeypatch.setenv("AWS_DEFAULTS_MODE", "auto")
        monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
        assert own.read(Url.parse("s3://bucket/a.tif"), range(9), None, lambda: None)[0] == TILED[:9]
    assert bool(metadata.requests) == is_on
    assert web.requests == ["/bucket/a.tif"]


def test_a_bucket_in_another_region_is_signed_for_that(web, monkeypatch):
    web.put({"a.tif": TILED}, "bucket")
    web.faults.append((400, {"x-amz-bucket-region": "eu-north-1"}))
    for name, value in {"ENDPOINT_URL": web.url, "ACCESS_KEY_ID": "a", "SECRET_ACCESS_KEY": "b"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with closing(fetcher.Fetcher(None, cloud_metadata=False)) as own:
        own.read(Url.parse("s3://bucket/a.tif"), range(9), None, lambda: None)
    assert ["eu-north-1" in request for request in web.requests] == [False, True]
