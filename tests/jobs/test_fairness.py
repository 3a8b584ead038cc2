from feedhorn.jobs.workflows import JOBS_AT_ONCE
from harness.bodies import npy
from tests.support.scenes import T3, sized
from tests.support.service import eventually, result, service, submit

CLASSIFY = "/v1/polsar/classify"


def test_a_small_job_passes_a_full_queue_of_large_ones(tmp_path):
    (scenes := tmp_path / "scenes").mkdir()
    (path := scenes / "large.npy").write_bytes(npy(sized(900, 900)))
    with service(tmp_path, block_pixels=60_000, input_dirs=scenes, drain_seconds=1) as http:
        options = {"model": "wishart-flevoland", "path": str(path)}
        large = [submit(http, CLASSIFY, params=options) for _ in range(JOBS_AT_ONCE)]
        eventually(lambda: all(http.get(job).json()["status"] == "running" for job in large))
        assert result(http, submit(http, f"{CLASSIFY}?model=wishart-flevoland", npy(T3))).is_success
        assert {http.get(job).json()["status"] for job in large} == {"running"}
