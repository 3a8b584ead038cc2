"""The task that classifies targets in SAR chips."""

from feedhorn.tasks.base import Task
from feedhorn.tasks.chips.classifying import CLASSIFY, ClassifyOptions
from feedhorn.tasks.chips.evaluation import evaluate
from feedhorn.tasks.chips.reading import NAME
from feedhorn.tasks.chips.signature import SIGNATURE

__all__ = ["TASK", "ClassifyOptions"]

TASK = Task(NAME, operations=(CLASSIFY,), evaluate=evaluate, signature=lambda _: SIGNATURE)
