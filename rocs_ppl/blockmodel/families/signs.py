"""A link by the Poisson link, whose sign follows a logistic blockmodel on the same clusters.

That second model is `Design.signs`, and only the links are its data. It has its own intercept,
degree effects, noise rate and W, which is diagonal unless the network is bipartite. If links have
direction it also has reciprocity, and the covariate "mutual", which is the `coded` outcome of the
other direction.
"""

import numpyro.distributions as dist

from rocs_ppl.blockmodel.families.family import Prior
from rocs_ppl.blockmodel.families.poisson import Poisson


class Signs(Poisson):
    name = "signed"
    outcome = "sign"

    def weak_priors(self) -> dict[str, Prior]:
        return super().weak_priors() | {
            "sign_intercept": dist.Normal(0.0, 3.0),
            "sign_effect_scale": dist.Gamma(2.0, 2.0),
            "sign_effect_tail": 4.0,
            "sign_within_mean": dist.Normal(2.0, 1.0),
            "sign_within_scale": dist.Gamma(8.0, 4.0),
            "sign_weight_scale": dist.Gamma(8.0, 6.0),
            "sign_mutual": dist.Normal(0.0, 1.0),
            "sign_noise_rate": dist.Beta(1.0, 1.0),
        }
