"""The experiments that `names.py` lists, loaded."""

from importlib import import_module

from scriptgap.experiments.experiment import Experiment
from scriptgap.experiments.names import EXPERIMENT_NAMES

EXPERIMENTS: dict[str, Experiment] = {
    name: import_module(f"{__package__}.{name}").EXPERIMENT for name in EXPERIMENT_NAMES
}
TEMPLATES = {name: each for it in EXPERIMENTS.values() for name, each in it.templates.items()}
