"""A stored scene over HTTP, and regions to put on it."""

from tests.support.scenes import load

COLORS = {"sea": "#0000ff", "town": "#ff0000", "forêt": "#00ff00", "unused": "#ffffff"}


def region(name, kind, coordinates, **properties):
    return {"properties": {"class": name, **properties}, "geometry": {"type": kind, "coordinates": coordinates}}


def regions(*features):
    return {"classes": [{"name": name, "color": color} for name, color in COLORS.items()], "features": list(features)}


def ok(response):
    assert response.is_success, response.text
    return response


class Stored:
    def __init__(self, http, description):
        self.http, self.description, self.id = http, description, description["id"]
        self.url = f"/v1/scenes/{self.id}"

    @classmethod
    def of(cls, http, body, **options):
        files = [("file", item) for item in body.items()] if isinstance(body, dict) else None
        return cls(
            http, ok(http.post("/v1/scenes", params=options, files=files, content=None if files else body)).json()
        )

    def get(self, route, **options):
        return self.http.get(f"{self.url}/{route}", params=options)

    def tile(self, level, x, y, **options):
        return load(ok(self.get(f"tiles/{level}/{x}/{y}", format="npy", **options)).content)

    def post(self, verb, files=None, **options):
        return self.http.post(f"/v1/polsar/{verb}", params={"scene": self.id, **options}, files=files)

    def array(self, verb, **options):
        return load(ok(self.post(verb, format="npy", **options)).content)

    def put(self, document, revision=None):
        revision = revision or self.get("regions").headers["etag"]
        return self.http.put(f"{self.url}/regions", json=document, headers={"if-match": revision})

    def fit(self, document, name):
        revision = ok(self.put(document)).json()["revision"]
        return ok(self.post("fit", regions=revision, name=name, overwrite=True)).json()
