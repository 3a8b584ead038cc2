"""The task that forms ISAR images of satellites from echoes, and segments them into body and solar panels."""

from feedhorn.tasks.base import Task
from feedhorn.tasks.isar.evaluation import evaluate
from feedhorn.tasks.isar.imaging import IMAGE
from feedhorn.tasks.isar.reading import NAME
from feedhorn.tasks.isar.segmenting import SEGMENT, SegmentOptions
from feedhorn.tasks.isar.signature import SIGNATURE

__all__ = ["TASK", "SegmentOptions"]

TASK = Task(NAME, operations=(SEGMENT, IMAGE), evaluate=evaluate, signature=lambda _: SIGNATURE)
