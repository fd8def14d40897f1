"""Progress bars for terminals and notebooks, and none for logs."""

import sys
from typing import Any

from tqdm.auto import tqdm


def progress_bar(wanted: Any, iterable: Any = None, **style: Any) -> tqdm:
    # With None tqdm asks whether its stream is a terminal, which a notebook's is not.
    is_hidden = False if "ipykernel" in sys.modules else None
    return tqdm(iterable, leave=False, disable=is_hidden if wanted else True, **style)
