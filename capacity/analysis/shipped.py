"""The reference data set that is installed with the package."""

from importlib.resources import files
from pathlib import Path

from capacity.errors import InputError
from capacity.model.experiment import Experiment, Kappa


def reference_files(
    model: str = "halfspace", disorder: str = "gaussian", kappa: Kappa = 0
) -> list[Path]:
    """One experiment's shipped files: its histogram and, where there is one, its file of counts.

    `model`, `disorder` and `kappa` name the experiment. Every analysis takes the list as a source.
    """
    wanted = Experiment.of(model, disorder, kappa)
    shipped: dict[Experiment, list[Path]] = {}
    # A file is named model_disorder_kappa_kind.
    for path in sorted(Path(str(files("capacity_data"))).glob("*_*_*_*.csv*")):
        shipped.setdefault(Experiment.of(*path.name.split("_")[:3]), []).append(path)
    if wanted not in shipped:
        choices = "; ".join(map(str, sorted(shipped)))
        raise InputError(f"the reference set has no {wanted}; it has: {choices}")
    return shipped[wanted]
