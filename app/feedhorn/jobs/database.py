"""The names under which DBOS stores jobs, and the database's address. Stored jobs depend on these names."""

from urllib.parse import quote

from feedhorn.settings import Settings

APPLICATION, VERSION = "feedhorn", "1"  # DBOS resumes only the workflows of its own version
JOB, STEP = "job", "step"  # each names a workflow and its queue
SMALL_JOB = "small-job"  # a further queue for jobs, so that a small one need not wait for a large one to end
POLL_SECONDS = 0.1
UNFINISHED = ["ENQUEUED", "PENDING"]
FINISHED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
IDLE_TRANSACTION_SECONDS = 10  # the longest that a frozen machine can hold a lock


def database_url(settings: Settings) -> str:
    if settings.database_url:
        return settings.database_url.get_secret_value()
    return f"sqlite:///{quote(str(settings.data_dir / 'jobs.sqlite'))}"
