"""Public networks, in their authors' file layouts."""

from pathlib import Path
from typing import Any

import pandas as pd

from rocs_ppl.data.datasets.dataset import Dataset
from rocs_ppl.data.datasets.downloads import fetch
from rocs_ppl.data.network import Network
from rocs_ppl.data.readers import read_network
from rocs_ppl.data.source import FilePath

URLS = {
    "facebook": "https://snap.stanford.edu/data/facebook.tar.gz",
    "yamanishi": "https://web.kuicr.kyoto-u.ac.jp/supp/yoshi/drugtarget/",
    "lazega": "https://www.stats.ox.ac.uk/~snijders/siena/LazegaLawyers.zip",
}

_EGOS = (0, 107, 348, 414, 686, 698, 1684, 1912, 3437, 3980)
_FAMILIES = ("nr", "gpcr", "ic", "e")
_RELATIONS = {"advice": "ELadv.dat", "friendship": "ELfriend.dat", "cowork": "ELwork.dat"}
# The columns of ELattr.dat after the first, and what their codes 1, 2, ... stand for.
_LAWYER_ATTRIBUTES = {
    "status": ("partner", "associate"),
    "gender": ("man", "woman"),
    "office": ("Boston", "Hartford", "Providence"),
    "years": (),
    "age": (),
    "practice": ("litigation", "corporate"),
    "law_school": ("Harvard or Yale", "Connecticut", "other"),
}


def facebook(
    ego: int = 348, folder: FilePath | None = None, *, include_ego: bool = False
) -> Dataset:
    """Load a Facebook ego network (McAuley and Leskovec 2012), with a similarity from profiles.

    Parameters
    ----------
    ego
        Whose friends to load.
    folder
        Where ``348.edges``, ``348.feat`` and the others are. By default they are downloaded.
    include_ego
        Whether to add the ego, linked to every other node.

    Returns
    -------
    Dataset
        Its clusters are the ego's circles, and its attributes the binary profile features.
    """
    names = [f"{ego}.{part}" for part in ("edges", "feat", "featnames", "egofeat", "circles")]
    if folder is None:
        _check_choice("ego", ego, _EGOS)
        members = [f"facebook/{name}" for name in names]
        return fetch(
            [URLS["facebook"]],
            lambda root: facebook(ego, root / "facebook", include_ego=include_ego),
            members,
        )
    edges, profiles, feature_names, ego_profile, circles = (
        [
            line.split()
            for line in Path(folder, name).read_text("utf-8").splitlines()
            if line.strip()
        ]
        for name in names
    )
    if include_ego:
        edges += [[str(ego), friend] for friend, *_ in profiles]
        profiles.append([str(ego), *ego_profile[0]])
    columns = ["node", *(" ".join(words) for _, *words in feature_names)]
    attributes = pd.DataFrame(profiles, columns=columns).set_index("node").astype(int)
    return Dataset(
        Network.from_edges(edges, attributes.index, features=attributes),
        clusters=[set(members) for _, *members in circles],
        attributes=attributes,
    )


def yamanishi(family: str = "gpcr", folder: FilePath | None = None) -> Dataset:
    """Load drug-target interactions (Yamanishi et al. 2008), with drugs as rows.

    The drugs have their chemical similarity, and the targets their sequence similarity.

    Parameters
    ----------
    family : {"nr", "gpcr", "ic", "e"}
        The targets: nuclear receptors, GPCRs, ion channels or enzymes.
    folder
        Where ``gpcr_admat_dgc.txt``, ``gpcr_simmat_dc.txt`` and ``gpcr_simmat_dg.txt`` are. By
        default they are downloaded.
    """
    _check_choice("family", family, _FAMILIES)
    names = [f"{family}_{part}.txt" for part in ("admat_dgc", "simmat_dc", "simmat_dg")]
    if folder is None:

        def load_whole(cache: Path) -> Dataset:
            # Text has no checksum as an archive has, and a table that is cut short still reads.
            data = yamanishi(family, cache)
            num_targets = len((cache / names[2]).read_bytes().strip().splitlines()) - 1
            if len(data.network.unknown) or data.network.shape[1] != num_targets:
                raise ValueError(f"{names[0]} is cut short.")
            return data

        return fetch([URLS["yamanishi"] + name for name in names], load_whole)
    interactions, drugs, targets = (Path(folder, name) for name in names)
    published = read_network(interactions, bipartite=True, similarity=(targets, drugs))
    return Dataset(
        Network.from_positions(
            "bipartite",
            published.columns,
            published.rows,
            published.links[:, ::-1],
            published.unknown[:, ::-1],
            published.similarities[::-1],
        )
    )


def lazega(relation: str = "friendship", folder: FilePath | None = None) -> Dataset:
    """Load the 71 lawyers of Lazega (2001), with a similarity from their attributes.

    Parameters
    ----------
    relation : {"advice", "friendship", "cowork"}
    folder
        Where ``ELattr.dat`` and ``ELadv.dat``, ``ELfriend.dat`` or ``ELwork.dat`` are. By default
        they are downloaded.
    """
    _check_choice("relation", relation, tuple(_RELATIONS))
    if folder is None:
        members = ["ELattr.dat", _RELATIONS[relation]]
        return fetch([URLS["lazega"]], lambda root: lazega(relation, root), members)
    attributes = pd.read_csv(
        Path(folder, "ELattr.dat"), sep=r"\s+", names=["node", *_LAWYER_ATTRIBUTES], index_col=0
    ).rename(index=str)
    for column, meanings in _LAWYER_ATTRIBUTES.items():
        if meanings:
            attributes[column] = attributes[column].map(dict(enumerate(meanings, start=1)))
    links = Path(folder, _RELATIONS[relation])
    network = read_network(links, attributes.index, features=attributes)
    return Dataset(network, attributes=attributes)


def _check_choice(name: str, value: Any, choices: tuple[Any, ...]) -> None:
    if value not in choices:
        raise ValueError(f"`{name}` is one of {', '.join(map(repr, choices))}, not {value!r}.")
