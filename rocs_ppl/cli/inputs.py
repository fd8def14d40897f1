"""The arguments that describe a network, shared by the sub-commands."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rocs_ppl.data.network import Network

_PER_SIDE = {
    "nodes": "every node in order, isolated ones too",
    "similarity": "a labelled matrix of how alike the nodes are",
    "features": "a table with a row for each node, which becomes a similarity",
}
_SIDES = ("row", "column")


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how to read a graph file; `file_options` collects them."""
    group = parser.add_argument_group("reading the file, where it is unclear")
    for end in ("source", "target"):
        group.add_argument(
            f"--{end}",
            metavar="COLUMN",
            type=_column,
            help=f"the column of {end}s: its name, or its number if there is no header",
        )
    weights = group.add_mutually_exclusive_group()
    weights.add_argument("--weight", metavar="COLUMN", type=_column, help="the column of weights")
    weights.add_argument(
        "--no-weight",
        dest="weight",
        action="store_false",
        default=None,
        help="count every listed edge, or positive matrix entry, as 1",
    )
    group.add_argument(
        "--header", action=argparse.BooleanOptionalAction, help="the first line is a header"
    )
    group.add_argument("--layout", choices=("edges", "matrix"), help="what the table is")
    group.add_argument(
        "--no-bipartite",
        dest="bipartite",
        action="store_false",
        default=None,
        help="a name is the same node in both columns",
    )


def file_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the options of `add_file_arguments` as keywords for the readers."""
    names = ("source", "target", "weight", "header", "layout", "bipartite")
    return {name: getattr(args, name) for name in names}


def add_network_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the network file and every option that `load_network` needs."""
    parser.add_argument(
        "network",
        help="an edge list or a matrix: delimited text, xlsx, Parquet, GraphML, GEXF, GML, "
        "Pajek, SIF, Matrix Market, npy, npz or mat",
    )
    group = parser.add_argument_group("the network")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument("--directed", action="store_true", default=None, help="links have direction")
    kind.add_argument(
        "--undirected",
        dest="directed",
        action="store_false",
        default=None,
        help="a link either way is a link (the default for an edge list)",
    )
    kind.add_argument(
        "--bipartite",
        action="store_true",
        default=None,
        help="sources (rows) and targets (columns) differ",
    )
    group.add_argument(
        "--outcome",
        choices=("binary", "count", "sign"),
        default="binary",
        help="whether a weight only tells a link from none (the default), is a count, or gives "
        "the link a sign",
    )
    group.add_argument("--missing", metavar="FILE", help="pairs whose state is unknown")
    for name, meaning in _PER_SIDE.items():
        group.add_argument(f"--{name}", metavar="FILE", help=meaning)
    group.add_argument(
        "--term",
        metavar="FORM:COLUMN",
        action="append",
        default=[],
        help="a covariate from a column of the nodes file, such as same:office; the forms are "
        "same, gap, sender, receiver and either (may be repeated)",
    )
    sides = parser.add_argument_group("each side of a bipartite network")
    for name in _PER_SIDE:
        for side in _SIDES:
            sides.add_argument(f"--{side}-{name}", metavar="FILE", help=f"--{name} for the {side}s")
    add_file_arguments(parser)


def load_network(args: argparse.Namespace) -> Network:
    """Read the network that the arguments describe."""
    from rocs_ppl.data.readers import read_network
    from rocs_ppl.data.tables import read_node_table

    per_side: dict[str, Any] = {}
    for name in _PER_SIDE:
        whole, halves = getattr(args, name), _halves(args, name)
        if args.bipartite and whole:
            raise ValueError(f"With --bipartite, use --row-{name} or --column-{name}.")
        if not args.bipartite and any(halves):
            raise ValueError(f"--row-{name} and --column-{name} need --bipartite.")
        per_side[name] = halves if args.bipartite else whole
    network = read_network(
        args.network,
        directed=args.directed,
        missing=args.missing,
        outcome=args.outcome,
        **per_side,
        **file_options(args),
    )
    if not args.term:
        return network
    files = per_side["nodes"] if args.bipartite else [args.nodes]
    if not any(files):
        raise ValueError("--term takes its columns from the file of --nodes, which is not given.")
    sides = zip(files, (network.rows, network.columns), strict=False)
    tables = [file and read_node_table(file, nodes, expect_header=True) for file, nodes in sides]
    return network.with_terms(tables if args.bipartite else tables[0], *args.term)


def network_files(args: argparse.Namespace) -> list[str]:
    """Return the files that `load_network` reads."""
    files = [args.network, args.missing]
    for name in _PER_SIDE:
        files += [getattr(args, name), *_halves(args, name)]
    return [file for file in files if file]


def _halves(args: argparse.Namespace, name: str) -> tuple[str | None, ...]:
    return tuple(getattr(args, f"{side}_{name}") for side in _SIDES)


def _column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text
