"""Opening a saved fit or predictor."""

import os
from typing import Any

from rocs_ppl.posterior import storage
from rocs_ppl.posterior.fit import Fit


def load(path: str | os.PathLike[str]) -> Any:
    """Read the `Fit` or `FittedPredictor` that was saved. Nothing is ever run or unpickled."""
    return storage.read_with(path, {storage.FIT: _fit, storage.PREDICTOR: _predictor})


def _fit(file: Any) -> Fit:
    return Fit(*storage.read_contents(file))


def _predictor(file: Any) -> Any:
    # These bring in scikit-learn, which a fit does without.
    from rocs_ppl.prediction.fitted import FittedPredictor
    from rocs_ppl.prediction.storage import read

    return FittedPredictor(*read(file))
