"""The slides' Table 2: Facebook ego network 348, with profile similarity and 14 known circles."""

from pathlib import Path

from slides_common import SLIDES_MODELS, parse_arguments, print_table, run, score_clusters

import rocs_ppl as rp

SLIDES = {
    "ROCS.paper()": (11.96, 0.9388),
    "LFRM": (12.38, 0.9156),
    "OCNMF": (36.58, 0.7215),
    "KPMF": (35.76, 0.7013),
    "BCD": (13.59, 0.9187),
}


def ego_network(folder: Path) -> rp.datasets.Dataset:
    """Load the slides' 228 nodes, which include the ego."""
    return rp.datasets.facebook(348, folder / "facebook_348" / "raw", include_ego=True)


def main() -> None:
    args = parse_arguments(__doc__)
    data = ego_network(args.data)
    names = [*SLIDES_MODELS, "OCNMF", "KPMF", "BCD", "KLNMF", "ResourceAllocation"]
    study = score_clusters(run(args, data.network, names), data.clusters, data.network.nodes)
    title = f"Facebook: {data.network.shape[0]} nodes, {len(data.clusters)} circles"
    print_table(title, study, SLIDES, {"clusters": 1, "F1": 2, "NMI": 2})
    print("\nThe slides report 13 to 15 clusters for ROCS and LFRM, and 20 to 22 for BCD.")


if __name__ == "__main__":
    main()
