import numpy as np
import pandas as pd
import pytest

import rocs_ppl as rp


@pytest.fixture(scope="session")
def binding():
    """Drugs and targets in six families, which their similarities show: links and similarities."""
    rng = np.random.default_rng(0)
    families = [rng.integers(6, size=size) for size in (60, 40)]
    names = [[f"{side}{i}" for i in range(len(x))] for side, x in zip("DT", families, strict=True)]
    chance = np.where(families[0][:, None] == families[1], 0.6, 0.01)
    similarities = []
    for family, index in zip(families, names, strict=True):
        noise = rng.random((len(family),) * 2)
        values = 0.5 * (family[:, None] == family) + 0.2 * (noise + noise.T)
        np.fill_diagonal(values, 1)
        similarities.append(pd.DataFrame(values, index, index))
    return pd.DataFrame(rng.random(chance.shape) < chance, *names, dtype=float), similarities


@pytest.fixture(scope="session")
def binding_fit(binding):
    """Without ROCS, and with the pairs of the first six drugs unknown."""
    links, similarities = binding
    links = links.copy()
    links.iloc[:6] = np.nan
    network = rp.Network(links, bipartite=True, similarity=tuple(similarities))
    return rp.LinkPredictor(rocs=False).fit(network, progress=False)


@pytest.fixture(scope="session")
def with_rocs(synthetic):
    return rp.LinkPredictor().fit(synthetic.network, progress=False)
