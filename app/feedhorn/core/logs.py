"""The log of a service's processes: a JSON object on each line, or text for a terminal."""

import logging
import sys
from contextvars import ContextVar

from pythonjsonlogger.json import JsonFormatter

from feedhorn.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_add_request_id)
    if settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty()):
        handler.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    else:
        names = {"levelname": "level", "name": "logger", "process": "pid"}
        handler.setFormatter(JsonFormatter([*names, "message"], rename_fields=names, timestamp=True))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in ("feedhorn", "uvicorn.error"):
        logging.getLogger(name).setLevel(logging.INFO)


def _add_request_id(record: logging.LogRecord) -> bool:
    vars(record).pop("color_message", None)  # uvicorn's copy of the message
    if current := request_id.get():
        record.request_id = current
    return True
