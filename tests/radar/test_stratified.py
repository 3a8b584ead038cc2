"""Error-adjusted areas and accuracies."""

import numpy as np

from feedhorn.radar.stratified import estimate


def test_the_example_of_olofsson_et_al_2014():
    counts = np.array([[66, 0, 5, 4], [0, 55, 8, 12], [1, 0, 153, 11], [2, 1, 9, 313]])
    found = estimate(counts, np.array([200_000, 150_000, 3_200_000, 6_450_000]) * 0.09)
    assert found.areas.round().tolist() == [[21_158, 6_158], [11_686, 3_756], [285_770, 15_510], [581_386, 16_282]]
    assert found.overall_accuracy.round(2).tolist() == [0.95, 0.02]


def test_intervals_match_the_spread_of_repeated_samples():
    rng, mapped = np.random.default_rng(0), np.array([1, 3, 6])
    shares = np.array([[0.8, 0.15, 0.05], [0.1, 0.7, 0.2], [0.05, 0.1, 0.85]])
    draws = [estimate(rng.multinomial(300, shares), mapped) for _ in range(1000)]
    for name in ("overall_accuracy", "users_accuracy", "producers_accuracy", "areas"):
        values, margins = np.array([getattr(draw, name) for draw in draws]).T
        np.testing.assert_allclose(margins.mean(axis=-1), 1.96 * values.std(axis=-1), rtol=0.1)


def test_strata_with_one_sample_or_none():
    found = estimate(np.array([[40, 0, 0], [0, 1, 0], [0, 0, 0]]), np.array([60, 30, 10]))
    np.testing.assert_allclose(found.areas, [[60, 29.4], [30, 29.4], [0, 29.4]])
    assert np.isnan([found.users_accuracy[2], found.producers_accuracy[2]]).all()
