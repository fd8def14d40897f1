"""``rocs fit``: clusters, relevance and likely links of a network."""

import argparse
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from rocs_ppl.arguments import check_count
from rocs_ppl.cli.inputs import add_network_arguments, load_network, network_files
from rocs_ppl.cli.outputs import fresh_folder, prepare_outputs
from rocs_ppl.cli.wording import summary_of
from rocs_ppl.data.interrupts import interrupts_deferred

if TYPE_CHECKING:
    import pandas as pd

_OUTPUTS = ("fit.nc", "links.csv", "nodes.csv", "report.html")
_MOST_CELLS = 100_000_000
# Left out, each of these takes the library's default.
_SAMPLING = {
    "num_chains": (int, "N", "independent chains"),
    "num_warmup": (int, "N", "sweeps discarded at the start of each chain"),
    "num_samples": (int, "N", "draws kept from each chain"),
    "thinning": (int, "N", "sweeps between kept draws"),
    "target_rhat": (float, "R", "keep sampling until R-hat falls to this"),
    "max_seconds": (float, "S", "stop sampling after this long"),
    "checkpoint": (Path, "FILE", "save progress here, and resume from it if it exists"),
}


def add_parser(subparsers: Any) -> None:
    """Add the sub-command."""
    parser = subparsers.add_parser(
        "fit",
        usage="%(prog)s network [options]",
        help="find overlapping clusters, relevant nodes and likely links",
        description="Fit ROCS to a network, and write links.csv, nodes.csv, report.html and "
        "fit.nc. Ctrl-C or SIGTERM stops the sampling and writes what was drawn.",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="the folder to write to (default for NAME.csv: NAME_fit, or a new NAME_fit_2, ...)",
    )
    parser.add_argument(
        "--top", metavar="N", type=int, default=1000, help="links to list (default: 1000)"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    add_network_arguments(parser)

    model = parser.add_argument_group("the model")
    model.add_argument(
        "--link",
        metavar="NAME",
        default="auto",
        help="logistic or poisson (default: chosen by the network's size)",
    )
    model.add_argument(
        "--interactions",
        metavar="FORM",
        default="auto",
        help="the prior of the weights between clusters: sparse (the default), full or diagonal",
    )
    model.add_argument(
        "--no-relevance", dest="relevance", action="store_false", help="treat no node as noise"
    )
    model.add_argument(
        "--reciprocity",
        action=argparse.BooleanOptionalAction,
        help="model the two directions of a pair together (default: only their signs)",
    )
    model.add_argument("--alpha", type=float, help="prior clusters per node (default: learned)")
    model.add_argument("--max-clusters", metavar="N", type=int, help="(default: no limit)")

    sampling = parser.add_argument_group("sampling (the defaults suit the network's size)")
    sampling.add_argument("--seed", metavar="N", type=int, default=0, help="(default: 0)")
    for name, (kind, metavar, meaning) in _SAMPLING.items():
        sampling.add_argument(
            f"--{name.replace('_', '-')}", type=kind, metavar=metavar, help=meaning
        )


def run(args: argparse.Namespace) -> int:
    """Fit the network and write the results. The status is 130 after Ctrl-C."""
    check_count("--top", args.top, 1)
    network = load_network(args)
    folder = args.out or fresh_folder(args.network, "fit")
    names = [*_OUTPUTS, *["coefficients.csv"] * bool(args.term)]
    outputs = [folder / name for name in names]
    prepare_outputs(outputs, [*network_files(args), args.checkpoint])
    fit_path, links_path, nodes_path, report_path, *_ = outputs
    for output in outputs[1:]:
        if output.exists() and not fit_path.exists():
            raise ValueError(
                f"{output} exists and is not from an earlier fit. Choose another --out."
            )
    if args.checkpoint:
        prepare_outputs([args.checkpoint], network_files(args))
    print(network, flush=True)

    import pandas as pd

    import rocs_ppl as rp
    from rocs_ppl.data.files import write_csv
    from rocs_ppl.plots.arrangement import by_side

    settings = "link", "relevance", "alpha", "max_clusters", "interactions", "reciprocity"
    model = rp.ROCS(**{name: getattr(args, name) for name in settings})
    chosen = {name: value for name in _SAMPLING if (value := getattr(args, name)) is not None}
    fit = model.fit(network, seed=args.seed, progress=not args.quiet, **chosen)

    with ThreadPoolExecutor(1) as pool:
        pool.submit(fit.summary)  # which the fit keeps, for the tables and the report
        _save(fit, fit_path)  # first, since the tables can be made again from it
        links = fit.top_links(args.top)
    write_csv(links, links_path)
    nodes = node_table(fit.relevance(), fit.memberships())
    if network.outcome == "sign":
        place = nodes.columns.get_loc("relevance")
        nodes.insert(place, "faction", pd.concat(by_side(fit.factions())).array)
    write_csv(nodes, nodes_path)
    if args.term:
        write_csv(fit.coefficients(), outputs[-1])
    rp.write_report(fit, report_path, title=Path(args.network).name, links=links)
    print(summary_of(fit))
    print(f"Wrote {', '.join(names)} in {folder}")
    return 130 if fit.interrupted else 0


def _save(fit: Any, path: Path) -> None:
    """Save the fit, on another disk if need be: it would end with this process."""
    with interrupts_deferred():
        try:
            fit.save(path)
        except OSError as error:
            failure = f"Cannot write {path}: {error.strerror or error}."
            for spare in (platformdirs.user_state_path("rocs_ppl"), Path(tempfile.gettempdir())):
                with suppress(OSError):
                    spare.mkdir(parents=True, exist_ok=True)
                    fit.save(rescued := spare / f"rocs-fit-{uuid.uuid4().hex[:8]}.nc")
                    failure += f" The fit is saved in {rescued}, which rp.load opens."
                    break
            raise OSError(failure) from error


def _listed(memberships: pd.DataFrame) -> pd.DataFrame:
    """One column that names each node's clusters."""
    import pandas as pd
    from scipy import sparse

    table = sparse.csr_array(memberships.sparse.to_coo()) > 0.5
    names = [" ".join(map(str, row)) for row in table.tolil().rows]
    return pd.DataFrame({"clusters": names}, memberships.index)


def node_table(relevance: Any, memberships: Any) -> pd.DataFrame:
    """Put each node's relevance beside its memberships; a bipartite network has both sides."""
    import pandas as pd

    if isinstance(relevance, pd.Series):
        is_vast = memberships.size > _MOST_CELLS
        table = _listed(memberships) if is_vast else memberships.add_prefix("cluster_")
        table.insert(0, "relevance", relevance.to_numpy())
        return table.rename_axis("node")
    tables = []
    for side, *results in zip(("row", "column"), relevance, memberships, strict=True):
        table = node_table(*results)
        table.columns = table.columns.str.replace("cluster", f"{side}_cluster")
        table.insert(0, "side", side)
        tables.append(table)
    return pd.concat(tables)
