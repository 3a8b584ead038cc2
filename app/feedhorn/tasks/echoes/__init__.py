"""The task that classifies radar echoes and draws views of them."""

from feedhorn.tasks.base import Task
from feedhorn.tasks.echoes.classifying import CLASSIFY
from feedhorn.tasks.echoes.evaluation import evaluate
from feedhorn.tasks.echoes.reading import NAME
from feedhorn.tasks.echoes.signature import SIGNATURE
from feedhorn.tasks.echoes.viewing import VIEW

TASK = Task(NAME, operations=(CLASSIFY, VIEW), evaluate=evaluate, signature=lambda _: SIGNATURE)
