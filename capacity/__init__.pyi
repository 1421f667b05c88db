from . import theory as theory
from .errors import CapacityError as CapacityError
from .errors import InputError as InputError
from .model.experiment import Experiment as Experiment
