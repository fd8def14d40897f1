"""A predictor as one netCDF file. docs/file-format.md describes the layout."""

import json
import os
from typing import Any

from rocs_ppl.posterior import storage
from rocs_ppl.posterior.fit import Fit
from rocs_ppl.prediction.blend import Blend
from rocs_ppl.stacking.chances import Chances
from rocs_ppl.stacking.learner import Learner
from rocs_ppl.stacking.nets import Nets
from rocs_ppl.stacking.stack import Stack
from rocs_ppl.stacking.trees import Trees

_PREFIXES = {False: "", True: "new_node_"}


def write(blend: Blend, chances: Chances, path: str | os.PathLike[str]) -> None:
    stack, fit = blend.stack, blend.rocs
    with storage.creating(path, storage.PREDICTOR, stack.graph.network) as file:
        settings = {"seed": stack.seed, "rocs_weight": blend.weight} | chances._asdict()
        file.attrs["predictor"] = json.dumps(settings)
        for for_new, learner in stack.learners.items():
            for part, arrays in learner._asdict().items():
                group = file.create_group(f"{_PREFIXES[for_new]}{part}")
                for name, values in arrays._asdict().items():
                    storage.put(group, name, values)
        if fit is not None:
            storage.write_draws(file, fit.samples, fit.record, fit.states)


def read(file: Any) -> tuple[Blend, Chances]:
    settings = json.loads(file.attrs["predictor"])
    fit = Fit(*storage.read_contents(file)) if "draws" in file.groups else None
    learners = {
        for_new: Learner(
            Nets(**storage.arrays_of(file[f"{prefix}nets"])),
            Trees(**storage.arrays_of(file[f"{prefix}trees"])),
        )
        for for_new, prefix in _PREFIXES.items()
        if f"{prefix}nets" in file.groups
    }
    stack = Stack(fit.network if fit else storage.read_network(file), settings["seed"], learners)
    chances = Chances(*(settings[name] for name in Chances._fields))
    return Blend(stack, fit, settings["rocs_weight"]), chances
