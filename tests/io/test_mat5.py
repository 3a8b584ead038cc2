"""Our reader of level 5 .mat files, against SciPy's."""

import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from feedhorn.errors import BadInput
from feedhorn.io.containers.matlab import read_matlab
from feedhorn.io.sources.files import MemoryFile
from harness.bodies import mat

# Written by MATLAB itself, from version 6.1 to 7.4, on machines of both byte orders.
SAMPLES = sorted((Path(scipy.io.__file__).parent / "matlab/tests/data").glob("test*_[67].[145]*.mat"))
VALUES = np.arange(12).reshape(3, 4) * (1 + 2j)


def read(content):
    return read_matlab(MemoryFile("a.mat", content), list)


def test_matlabs_own_files():
    compared = 0
    for path in (path for path in SAMPLES if "hdf5" not in path.name):
        with warnings.catch_warnings(action="ignore"):
            expected = scipy.io.loadmat(path)
        numeric = [
            name for name, _, kind in scipy.io.whosmat(path) if kind.startswith(("double", "single", "int", "uint"))
        ]
        found = read(path.read_bytes())
        assert list(found) == [name for name in numeric if not name.startswith("__")], path.name
        for name, values in found.items():
            np.testing.assert_array_equal(values, expected[name])
            compared += 1
    assert compared > 20


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("dtype", ["i1", "u2", "i8", "f4", "f8", "c8", "c16"])
def test_each_type_beside_other_kinds_of_variable(dtype, compress):
    values = (VALUES if dtype[0] == "c" else VALUES.real).astype(dtype)
    found = read(mat(compress, text="words", cell=[["a", 1]], flag=np.array([True]), a_long_name=values, s={"x": 1}))
    assert list(found) == ["a_long_name"]
    np.testing.assert_array_equal(found["a_long_name"], values, strict=True)


@given(compress=st.booleans(), place=st.integers(124, 230), byte=st.integers(0, 255), cut=st.integers(0, 60))
def test_damage_is_a_refusal_or_harmless(compress, place, byte, cut):
    content = bytearray(mat(compress, x=VALUES))
    content[place % len(content)] = byte
    with suppress(BadInput):
        found = read(bytes(content[: len(content) - cut]))
        assert not cut
        assert not compress or all(np.array_equal(values, VALUES) for values in found.values())
