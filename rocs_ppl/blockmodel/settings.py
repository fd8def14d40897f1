"""From a user's settings to the model's priors."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from itertools import compress
from numbers import Real
from typing import Any, Literal

import numpy as np
import numpyro.distributions as dist

from rocs_ppl import markup
from rocs_ppl.arguments import check_count
from rocs_ppl.blockmodel.describing import describe
from rocs_ppl.blockmodel.design import Design, coefficient_site, role_sites, side_sites
from rocs_ppl.blockmodel.families import LOGISTIC, POISSON, family_named
from rocs_ppl.blockmodel.families.family import Family, Prior
from rocs_ppl.blockmodel.parameters import SIGN
from rocs_ppl.data.kinds import Kind

# The open interval in which each scalar lives.
_RANGES = {
    "alpha": (0.0, np.inf),
    "concentration": (0.0, np.inf),
    "sharpness": (0.0, np.inf),
    "relevance_rate": (0.0, 1.0),
    "noise_rate": (0.0, 1.0),
    "intercept": (-np.inf, np.inf),
    "effect_scale": (0.0, np.inf),
    "effect_tail": (0.0, np.inf),
    "strength_mean": (-np.inf, np.inf),
    "strength_scale": (0.0, np.inf),
    "interaction_share": (0.0, 1.0),
    "cohesion_share": (0.0, 1.0),
    "log_weight_mean": (-np.inf, np.inf),
    "weight_scale": (0.0, np.inf),
    "within_mean": (-np.inf, np.inf),
    "within_scale": (0.0, np.inf),
    "coefficient": (-np.inf, np.inf),
    "dispersion": (0.0, np.inf),
    "reciprocity": (-np.inf, np.inf),
}
_OF_SIGNS = "intercept", "effect_scale", "within_mean", "within_scale", "weight_scale", "noise_rate"
_RANGES |= {SIGN + name: _RANGES[name] for name in _OF_SIGNS} | {"sign_mutual": (-np.inf, np.inf)}
_SPARSE_SCALARS = ("strength_mean", "strength_scale", "interaction_share", "cohesion_share")
_FULL_SCALARS = ("log_weight_mean", "weight_scale", "within_mean", "within_scale")
_INTERACTIONS = ("auto", "sparse", "full", "diagonal")

# The calls that `repr` abbreviates to, by what they set apart from the arguments they share.
_SHARED_ARGUMENTS = ("alpha", "max_clusters", "weight_scale")
_PRESETS = {
    "link='logistic', degree_effects=False, assortative=False, sharpen=False, relevance_rate=0.5, "
    "noise_rate=Beta(concentration1=1.0, concentration0=1.0), intercept=0.0": "ROCS.paper",
    "link='logistic', relevance=False, degree_effects=False, assortative=False, "
    "use_similarity=False, sharpen=False, intercept=0.0": "LFRM",
}


@dataclass(frozen=True, repr=False)
class Settings:
    """The fields of `ROCS`, which documents them."""

    link: str = "auto"
    relevance: bool = True
    alpha: Prior | None = None
    max_clusters: int | None = None
    degree_effects: bool = True
    assortative: bool = True
    use_similarity: bool = True
    sharpen: bool = True
    concentration: float | None = None
    sharpness: Prior | None = None
    relevance_rate: Prior | None = None
    noise_rate: Prior | None = None
    intercept: Prior | None = None
    effect_scale: Prior | None = None
    weight_scale: Prior | None = None
    within_mean: Prior | None = None
    within_scale: Prior | None = None
    interactions: Literal["auto", "sparse", "full", "diagonal"] = "auto"
    log_weight_mean: Prior | None = None
    coefficient: Prior | None = None
    strength_mean: Prior | None = None
    strength_scale: Prior | None = None
    interaction_share: Prior | None = None
    cohesion_share: Prior | None = None
    effect_tail: float | None = None
    dispersion: Prior | None = None
    reciprocity: Prior | bool | None = None
    sign_intercept: Prior | None = None
    sign_effect_scale: Prior | None = None
    sign_within_mean: Prior | None = None
    sign_within_scale: Prior | None = None
    sign_weight_scale: Prior | None = None
    sign_noise_rate: Prior | None = None
    sign_mutual: Prior | None = None

    def __post_init__(self) -> None:
        if self.interactions not in _INTERACTIONS:
            raise ValueError(
                f"interactions must be one of {_INTERACTIONS}, got {self.interactions!r}."
            )
        if not self._adds_rates and self._needs_rates:
            raise ValueError("Diagonal interactions and log_weight_mean need link='poisson'.")
        if self.max_clusters is not None:
            check_count("max_clusters", self.max_clusters, 1)
        for name in _RANGES:
            if not (name == "reciprocity" and isinstance(self.reciprocity, bool)):
                _check_prior(name, getattr(self, name))
        for name in self._given(("concentration", "effect_tail")):
            if not isinstance(getattr(self, name), Real):
                raise ValueError(f"{name} must be a number; it cannot be learned.")
        if foreign := self._given(_FULL_SCALARS if self.is_sparse else _SPARSE_SCALARS):
            raise ValueError(
                f"{foreign[0]} is no part of this model. A sparse W has "
                f"{', '.join(_SPARSE_SCALARS)}; any other has {', '.join(_FULL_SCALARS)}."
            )

    @property
    def is_sparse(self) -> bool:
        """Whether W is sparse and nonnegative. Any setting of a full W selects that model."""
        if self.interactions != "auto":
            return self.interactions == "sparse"
        return self.assortative and not self._given(_FULL_SCALARS)

    @property
    def asks_for_reciprocity(self) -> bool:
        return self.reciprocity is not None and self.reciprocity is not False

    @property
    def family(self) -> Family | None:
        """The family that these settings call for, or None if the network decides."""
        if self.link != "auto":
            return family_named(self.link)
        return POISSON if self._needs_rates else None

    def priors(
        self, link: str | None = None, diagonal: bool = False, kind: Kind = "undirected"
    ) -> dict[str, Prior]:
        """The prior or the fixed value of each scalar that these settings switch on.

        Defaults depend on the ``link``, on whether W is ``diagonal``, and on the ``kind`` of
        network: "undirected", "directed" or "bipartite".
        """
        family = (self.family or LOGISTIC) if link in (None, "auto") else family_named(str(link))
        has_diagonal = self.assortative and not diagonal and kind != "bipartite"
        switches = {
            "sharpness": self.use_similarity and self.sharpen,
            "relevance_rate": self.relevance,
            "noise_rate": self.relevance,
            "effect_scale": self.degree_effects,
            "effect_tail": self.degree_effects,
            "interaction_share": not diagonal,
            "cohesion_share": has_diagonal,
            "within_mean": has_diagonal,
            "within_scale": has_diagonal,
            "sign_mutual": kind == "directed" and self.reciprocity is not False,
            "sign_noise_rate": self.relevance,
            "sign_effect_scale": self.degree_effects,
            "sign_effect_tail": self.degree_effects,
            "sign_weight_scale": not _signs_are_diagonal(diagonal, kind),
            "sign_within_mean": _signs_are_diagonal(diagonal, kind),
            "sign_within_scale": _signs_are_diagonal(diagonal, kind),
        }
        defaults = (
            family.sparse_priors(kind)
            if self.is_sparse
            else family.full_priors(kind, not isinstance(self.intercept, Real))
        )
        given = {name: getattr(self, name) for name in self._given(_RANGES)}
        optional = {"coefficient", "dispersion", *(x for x in _RANGES if x.startswith(SIGN))}
        switches |= dict.fromkeys(optional - defaults.keys(), False)
        chosen = {name: x for name, x in (defaults | given).items() if switches.get(name, True)}
        # Signs have it unasked, since the reverse link's says more than anything else.
        is_signed = family.outcome == "sign"
        reciprocity = chosen.pop("reciprocity", is_signed and kind == "directed")
        if reciprocity is not False:
            prior = dist.Normal(0.0, 2.5) if reciprocity is True else reciprocity
            chosen[SIGN * is_signed + "reciprocity"] = prior
        return {name: float(x) if isinstance(x, Real) else x for name, x in chosen.items()}

    def design(
        self,
        kind: Kind,
        link: str,
        smoothed: list[bool],
        diagonal: bool = False,
        num_covariates: int = 0,
    ) -> Design:
        """The model for a network. ``smoothed`` says which of its sides have a similarity."""
        sides = side_sites(kind)
        sites = {
            "alpha": [side.alpha for side in sides],
            "relevance_rate": [side.relevance_rate for side in sides],
            "sharpness": [side.sharpness for side in compress(sides, smoothed)],
            "effect_scale": [role.effect_scale for role in role_sites(kind)],
            "coefficient": list(map(coefficient_site, range(num_covariates))),
        }
        of_links: dict[str, Prior] = {}
        of_signs: dict[str, Prior] = {}
        priors = self.priors(link, diagonal, kind)
        if num_covariates and self.is_sparse and self.concentration is None:
            # Many small clusters add variation that the data cannot see, and inflate coefficients.
            priors["concentration"] = 1.0
        for name, prior in priors.items():
            part, name = of_signs if name.startswith(SIGN) else of_links, name.removeprefix(SIGN)
            part |= dict.fromkeys(sites.get(name, [name]), prior)
        form = _signs_are_diagonal(diagonal, kind)
        signs = Design(of_signs, kind, LOGISTIC, None, form) if of_signs else None
        return Design(of_links, kind, family_named(link), self.max_clusters, diagonal, signs)

    def __repr__(self) -> str:
        changed = {
            field.name: f"{field.name}={describe(value)}"
            for field in fields(self)
            if (value := getattr(self, field.name)) != field.default
        }
        shared = [text for name, text in changed.items() if name in _SHARED_ARGUMENTS]
        if preset := _PRESETS.get(", ".join(x for x in changed.values() if x not in shared)):
            return f"{preset}({', '.join(shared)})"
        return f"{type(self).__name__}({', '.join(changed.values())})"

    def __str__(self) -> str:
        caption, priors = self._shown_priors()
        lines = [
            f"  {name:<18}{'=' if isinstance(prior, float) else '~'} {describe(prior)}"
            for name, prior in priors.items()
        ]
        return "\n".join([repr(self), caption, *lines])

    def _repr_html_(self) -> str:
        caption, priors = self._shown_priors()
        rows = [(name, describe(prior)) for name, prior in priors.items()]
        table = markup.table(["parameter", "prior or fixed value"], rows)
        return markup.card(repr(self), markup.paragraphs([caption]), table)

    def _shown_priors(self) -> tuple[str, dict[str, Prior]]:
        """The defaults depend on the network, so a caption says which these are."""
        family = self.family or LOGISTIC
        diagonal = self._adds_rates and not self.is_sparse and self.interactions != "full"
        caption = f"Priors under the {family.name} link, for one set of nodes and no covariates:"
        return caption, self.priors(family.name, diagonal)

    @property
    def _adds_rates(self) -> bool:
        return (self.family or LOGISTIC).adds_rates

    @property
    def _needs_rates(self) -> bool:
        return self.interactions == "diagonal" or self.log_weight_mean is not None

    def _given(self, names: Iterable[str]) -> list[str]:
        return [name for name in names if getattr(self, name) is not None]


def _signs_are_diagonal(diagonal: bool, kind: Kind) -> bool:
    """Given weights between clusters, chains write one camp as the complement of the others."""
    return diagonal or kind != "bipartite"


def _check_prior(name: str, prior: Any) -> None:
    low, high = _RANGES[name]
    if isinstance(prior, dist.Distribution):
        support = prior.support
        bounds = getattr(support, "lower_bound", -np.inf), getattr(support, "upper_bound", np.inf)
        valid = not (prior.shape() or prior.is_discrete) and low <= bounds[0] and bounds[1] <= high
    elif isinstance(prior, Real) and not isinstance(prior, bool):
        valid = low < float(prior) < high or (name == "sharpness" and prior == 0)
    else:
        valid = prior is None
    if not valid:
        raise ValueError(
            f"{name} must be None (learned), a number between {low:g} and {high:g}, or a scalar "
            f"continuous NumPyro distribution within that range; got {describe(prior)}."
        )
    if type(prior) is dist.TransformedDistribution and not _fills_its_support(prior):
        raise ValueError(
            f"The prior of {name} has no density in a part of the support that it declares, "
            f"{describe(prior.support)}. Give its transform a domain, or use a truncated "
            "distribution."
        )


def _fills_its_support(prior: dist.TransformedDistribution) -> bool:
    """A shifted Beta, say, claims the whole line, and a chain could start where it has no mass."""
    values = dist.biject_to(prior.support)(np.linspace(-4.0, 4.0, 9))
    for transform in reversed(prior.transforms):
        values = transform.inv(values)
    return bool(np.all(prior.base_dist.support(values)))
