import inspect
from pathlib import Path

import rocs_ppl as rp


def test_the_api_reference_lists_every_public_name():
    lines = (Path(__file__).parents[1] / "docs" / "reference.md").read_text().splitlines()
    for name in rp.__all__:
        value = getattr(rp, name)
        for each in [f"{name}.{x}" for x in value.__all__] if inspect.ismodule(value) else [name]:
            assert f"::: rocs_ppl.{each}" in lines
