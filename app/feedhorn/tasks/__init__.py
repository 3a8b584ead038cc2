"""The tasks. Each package here defines a `TASK`, from which routes and commands follow."""

import pkgutil
from functools import cache
from importlib import import_module

from feedhorn.bundles.bundle import Bundle
from feedhorn.errors import BadBundle
from feedhorn.tasks.base import Task


@cache
def all_tasks() -> dict[str, Task]:
    names = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    return {task.name: task for task in (import_module(f"{__name__}.{name}").TASK for name in names)}


def task_of(bundle: Bundle) -> Task:
    if bundle.manifest.task not in all_tasks():
        raise BadBundle(f"{bundle.name} is for the task {bundle.manifest.task!r}, which this release does not have.")
    return all_tasks()[bundle.manifest.task]
