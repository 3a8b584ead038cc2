"""SAR scenes to land-cover maps and decompositions."""

from feedhorn.io.products.scenes.paths import group_paths
from feedhorn.tasks.base import Task
from feedhorn.tasks.polsar.classifying import CLASSIFY
from feedhorn.tasks.polsar.decomposing import DECOMPOSE
from feedhorn.tasks.polsar.evaluating import evaluate
from feedhorn.tasks.polsar.fitting import FIT
from feedhorn.tasks.polsar.reading import NAME
from feedhorn.tasks.polsar.reporting import EVALUATE
from feedhorn.tasks.polsar.tensors import signature

TASK = Task(NAME, (CLASSIFY, DECOMPOSE, FIT, EVALUATE), evaluate, signature, group_paths, takes_scenes=True)
