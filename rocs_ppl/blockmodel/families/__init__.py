"""The families that ``link=`` can name. Nothing else in the package compares such a name."""

from rocs_ppl.blockmodel.families.counts import Counts
from rocs_ppl.blockmodel.families.family import Family
from rocs_ppl.blockmodel.families.logistic import Logistic
from rocs_ppl.blockmodel.families.poisson import Poisson
from rocs_ppl.blockmodel.families.signs import Signs

LOGISTIC, POISSON = Logistic(), Poisson()
FAMILIES: dict[str, Family] = {x.name: x for x in (LOGISTIC, POISSON, Counts(), Signs())}


def family_named(link: str) -> Family:
    if link not in FAMILIES:
        raise ValueError(f"link must be 'auto' or one of {list(FAMILIES)}, got {link!r}.")
    return FAMILIES[link]
