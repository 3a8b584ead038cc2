"""A simulated scene of three classes of fields, with sparse labels."""

import json

import numpy as np

from feedhorn.radar.scenes.simulation import field_layout, speckled_scene

MEANS = {
    3: np.array([1, 0.2, 0, 0, 0, 0.1, 0, 0, 0.02]),
    40: np.array([0.3, -0.2, 0.1, 0, 0, 1, 0, 0, 0.1]),
    255: np.array([0.6, 0, 0, 0, 0, 0.3, 0, 0, 0.3]),
}
LAYOUT = field_layout(list(MEANS), 90)
SPARSE = LAYOUT * (np.random.default_rng(0).random(LAYOUT.shape) < 0.05)


def simulated(seed, looks=4):
    return speckled_scene(LAYOUT, MEANS, looks, np.random.default_rng(seed))


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


REGIONS = {"sea": [box(4, 4, 40, 40)], "town": [box(50, 4, 86, 40)], "forêt": [box(4, 50, 40, 86)]}  # column, row


def geojson(regions, place=lambda x, y: (x, y), properties=lambda name: {"class": name}, **members):
    features = [
        {
            "type": "Feature",
            "properties": properties(name),
            "geometry": {"type": "Polygon", "coordinates": [[place(*corner) for corner in ring]]},
        }
        for name, rings in regions.items()
        for ring in rings
    ]
    return json.dumps({"type": "FeatureCollection", **members, "features": features}).encode()
