import pytest

from harness.bodies import npy
from tests.support.fields import SPARSE, simulated


@pytest.fixture(scope="module")
def named_model(http):
    """A model of the simulated fields, whose classes' names would run in a spreadsheet and a browser."""
    table = b"id,name\n3,=sea\n40,<script>town\n255,for\xc3\xaat\n"
    files = {"file": npy(simulated(seed=1)), "labels": npy(SPARSE), "classes": table}
    assert http.post("/v1/polsar/fit?name=named&simulated=true", files=files).status_code == 201
    yield "named"
    http.delete("/v1/models/named")
