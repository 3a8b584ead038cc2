import json
import tracemalloc

import numpy as np
import pytest

from feedhorn.api.protocol import json_arrays
from feedhorn.api.protocol.json_arrays import cut_arrays, read_array, write_array
from feedhorn.errors import TooLarge


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("shape", [(1,), (300,), (1, 1, 1), (3, 1, 40), (5, 7, 2), (50, 1)])
def test_an_array_is_read_wherever_its_pieces_end(monkeypatch, shape, indent):
    monkeypatch.setattr(json_arrays, "PIECE_BYTES", 61)
    monkeypatch.setattr(json_arrays, "PIECE_VALUES", 7)
    values = np.random.default_rng(0).normal(size=shape)
    text = json.dumps({"id": '"data": [1]', "data": values.tolist(), "shape": shape}, indent=indent).encode()
    document, arrays = cut_arrays(memoryview(text))
    assert json.loads(document) == {"id": '"data": [1]', "data": list(arrays), "shape": list(shape)}
    np.testing.assert_array_equal(read_array(*arrays.values(), values.dtype), values.ravel())
    assert json.loads(b"".join(write_array(values))) == values.ravel().tolist()


@pytest.mark.parametrize(
    "text", [b"[[1,2,3],[4]]", b"[[1],2]", b"[1,,2]", b"[1 2]", b"[[1]", b"[1]]", b"[256]", b"[" * 9 + b"1" + b"]" * 9]
)
def test_a_malformed_array_is_refused(text):
    with pytest.raises((ValueError, OverflowError)):
        read_array(memoryview(text), np.dtype(np.uint8))


@pytest.mark.parametrize("text", [b'{"other": [' + b"[]," * 10**5 + b"[]]}", b'{"data":[1]},' * 10**5], ids=len)
def test_other_json_is_limited(text):
    with pytest.raises(TooLarge):
        cut_arrays(memoryview(text))


def test_nesting_takes_little_memory():
    text = memoryview(b'{"data": [' + b"[[0]]," * 200_000 + b"[[0]]]}")
    tracemalloc.start()
    values = read_array(*cut_arrays(text)[1].values(), np.dtype(np.float32))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (values.size, peak < 6 * len(text)) == (200_001, True)
