"""What the slides' experiments and the ablations share: options, methods and the table."""

import argparse
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from platformdirs import user_cache_path
from schedules import schedule

import rocs_ppl as rp

MODELS: dict[str, Callable[[Any], Any]] = {
    "ROCS()": lambda form: rp.ROCS(interactions=form),
    "ROCS.paper()": lambda _: rp.ROCS.paper(),
    "LFRM": lambda _: rp.LFRM(),
    "ROCS(relevance=False)": lambda form: rp.ROCS(interactions=form, relevance=False),
}
SLIDES_MODELS = ["ROCS()", "ROCS.paper()", "LFRM"]
_NUM_DRAWS = 100

Figures = Mapping[str, tuple[float, float]]


def parse_arguments(
    description: str | None, repeats: int = 3, needs_data: bool = True
) -> argparse.Namespace:
    """Read the options that every experiment takes."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=needs_data, help="the public datasets")
    parser.add_argument("--repeats", type=int, default=repeats, help="splits")
    parser.add_argument("--sweeps", type=int, help="for each chain, half in warm-up")
    parser.add_argument("--interactions", choices=["sparse", "full"], default="sparse")
    parser.add_argument("--skip", nargs="+", default=[], metavar="METHOD", help="leave these out")
    parser.add_argument(
        "--cache",
        type=Path,
        help="the folder of finished runs (default: a new one whenever the library changes)",
    )
    args = parser.parse_args()
    if args.cache is None:
        sources = [path.read_bytes() for path in sorted(Path(rp.__file__).parent.rglob("*.py"))]
        args.cache = user_cache_path("rocs_ppl") / "studies" / joblib.hash(sources)[:12]
    print(f"Finished runs are kept in {args.cache}", file=sys.stderr)
    return args


def run(
    args: argparse.Namespace,
    network: rp.Network,
    names: list[str],
    holdout: Any = None,
    **options: Any,
) -> rp.Study:
    """Evaluate the named models and baselines, and keep each fit's clusters and relevance."""
    names = [name for name in names if name not in args.skip]
    if not names:
        return rp.Study()
    baselines = rp.baselines.standard(network, holdout, [n for n in names if n not in MODELS])
    methods = {
        name: MODELS[name](args.interactions) if name in MODELS else baselines[name]
        for name in names
    }
    return rp.evaluate(
        network,
        methods,
        holdout,
        fit_options=schedule(args.sweeps, _NUM_DRAWS)
        if args.sweeps and len(baselines) < len(methods)
        else {},
        record=_structure,
        cache=args.cache,
        progress=sys.stderr.isatty(),
        **({"repeats": args.repeats} | options),
    )


def _structure(fit: Any) -> dict[str, Any]:
    """Return the clusters and relevance of a fit that has them, for the rows if bipartite."""
    fit, found = getattr(fit, "inner", fit), {}
    if hasattr(fit, "clusters"):
        clusters = fit.clusters()
        clusters = clusters[0] if isinstance(clusters, tuple) else clusters
        found |= {"members": [sorted(cluster) for cluster in clusters], "clusters": len(clusters)}
    if hasattr(fit, "relevance"):
        relevance = fit.relevance()
        relevance = relevance[0] if isinstance(relevance, tuple) else relevance
        found["flagged"] = relevance.index[relevance < 0.5].tolist()
    return found


def score_column(study: rp.Study, column: str, score: Callable[[list[Any]], float]) -> list[float]:
    """Score each run's recorded list, with NaN for a method that recorded none."""
    values = study.get(column, [None] * len(study))
    return [score(value) if isinstance(value, list) else np.nan for value in values]


def score_clusters(study: rp.Study, known: list[set[Any]], nodes: list[Any]) -> rp.Study:
    """Add the agreement of each run's clusters with the known groups."""
    return study.assign(
        F1=score_column(study, "members", lambda found: rp.best_match_f1(found, known)),
        NMI=score_column(study, "members", lambda found: rp.overlapping_nmi(found, known, nodes)),
    )


def print_table(
    title: str, study: rp.Study, slides: Figures | None = None, extra: Mapping[str, int] = {}
) -> None:
    """Print a Markdown table. ``slides`` has (error in %, AUC), ``extra`` the digits by column."""
    study = study.assign(percent=100 * study["error_rate"])
    columns = {
        "0-1 error (%)": ("percent", 2),
        "AUC": ("auc", 3),
        "average precision": ("average_precision", 3),
        "log-loss": ("log_loss", 3),
    } | {name: (name, digits) for name, digits in extra.items() if name in study}
    table = pd.DataFrame(
        {label: study.table([name], digits)[name] for label, (name, digits) in columns.items()}
    )
    if slides:
        table.insert(1, "slides' error", pd.Series({m: f"{e:.2f}" for m, (e, _) in slides.items()}))
        table.insert(3, "slides' AUC", pd.Series({m: f"{a:.3f}" for m, (_, a) in slides.items()}))
    gaps = study.differences(metrics=["auc"]).droplevel("metric")
    table["AUC minus the first row's (95% interval)"] = pd.Series(
        {
            method: f"{gap:+.3f}" + (f" ({low:+.3f}, {high:+.3f})" if runs > 1 else "")
            for method, gap, low, high, runs in gaps.itertuples()
        },
        dtype=object,
    )
    table["seconds"] = study.groupby("method")["seconds"].median().map("{:.2f}".format)
    num_splits = len(study[["repeat", "fold"]].drop_duplicates())
    basis = f"Mean ± sd over {num_splits} splits; median seconds" if num_splits > 1 else "One split"
    print(f"\n{title}. {basis}.\n")
    print(table.fillna("").to_markdown(disable_numparse=True), flush=True)
