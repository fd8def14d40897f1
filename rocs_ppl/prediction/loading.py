"""Opening any saved result."""

import os
from typing import Any

from rocs_ppl.posterior import storage
from rocs_ppl.posterior.fit import Fit


def load(path: str | os.PathLike[str]) -> Any:
    """Read a saved `Fit`, `FittedPredictor` or `CustomFit`. Nothing is ever run or unpickled."""
    readers = {storage.FIT: _fit, storage.PREDICTOR: _predictor, storage.CUSTOM: _custom_fit}
    return storage.read_with(path, readers)


def _fit(file: Any) -> Fit:
    return Fit(*storage.read_contents(file))


def _custom_fit(file: Any) -> Any:
    from rocs_ppl.custom.storage import read
    from rocs_ppl.custom.summary import CustomFit

    return CustomFit.restored(read(file))


def _predictor(file: Any) -> Any:
    # These bring in scikit-learn, which a fit does without.
    from rocs_ppl.prediction.fitted import FittedPredictor
    from rocs_ppl.prediction.storage import read

    return FittedPredictor(*read(file))
