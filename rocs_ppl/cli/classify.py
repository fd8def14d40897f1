"""``rocs classify``: the classes of all nodes, from a signed graph and some labels."""

import argparse
import sys
from pathlib import Path
from typing import Any

from rocs_ppl.cli.inputs import add_file_arguments, file_options
from rocs_ppl.cli.outputs import prepare_outputs

_METHODS = {"wvrn": "wvrn_mg", "ir": "ir_mg"}
_ROWS_LISTED = 30


def add_parser(subparsers: Any) -> None:
    """Add the sub-command."""
    parser = subparsers.add_parser(
        "classify",
        usage="%(prog)s graph labels [options]",
        help="label all nodes from a few, along similar and dissimilar edges",
        description="Classify the nodes of a graph, and write a table of node, label, probability, "
        "source (given, predicted or unreached) and each class's probability.",
    )
    parser.add_argument(
        "graph", help="an edge list or a matrix; a negative weight marks a dissimilar edge"
    )
    parser.add_argument("labels", help="a table of nodes and their classes")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, help="the CSV file to write (default: standard output)"
    )
    parser.add_argument("--nodes", metavar="FILE", help="every node in order, isolated ones too")
    parser.add_argument(
        "--dissimilar", metavar="FILE", help="dissimilar edges, as a graph with positive weights"
    )
    # The reader may offer this, and it then explains why such a graph cannot be classified.
    parser.add_argument("--bipartite", action="store_true", default=None, help=argparse.SUPPRESS)
    parser.add_argument("--label", metavar="COLUMN", help="the column of classes, among several")
    parser.add_argument(
        "--features", metavar="FILE", help="a table or matrix of node features, used if they help"
    )
    parser.add_argument(
        "--suggest",
        metavar="N",
        type=int,
        help="list the N nodes to label next, and rank them in the column ask",
    )
    parser.add_argument(
        "--suspects",
        metavar="N",
        type=int,
        help="list the N labels that are most likely wrong, and how likely in the column wrong",
    )

    group = parser.add_argument_group("the method")
    group.add_argument(
        "--method", choices=_METHODS, default="wvrn", help="WvRN-MG (the default) or IR-MG"
    )
    group.add_argument(
        "--gamma",
        metavar="G",
        type=_gamma,
        default="auto",
        help="the weight of similar against dissimilar edges: a number from 0 to 1, nac, cv or "
        "auto (the default)",
    )
    group.add_argument(
        "--normalize", choices=("row", "symmetric"), help="divide the weights by the degrees"
    )
    group.add_argument(
        "--regularization",
        metavar="L",
        type=float,
        help="for noisy labels: let neighbours overrule them, the more easily the larger L is",
    )
    group.add_argument(
        "--infer-signs",
        action="store_true",
        help="find which classes attract and which repel, in a graph without signs",
    )
    group.add_argument("--max-iterations", metavar="N", type=int, help="(default: 20000)")
    add_file_arguments(parser)


def run(args: argparse.Namespace) -> int:
    """Classify, and write the table. The summary goes to standard error if the table does not."""
    if args.out:
        prepare_outputs(
            [args.out], [args.graph, args.labels, args.nodes, args.dissimilar, args.features]
        )

    import rocs_ppl as rp
    from rocs_ppl.data.files import to_csv_text, write_csv
    from rocs_ppl.data.readers import read_features
    from rocs_ppl.data.tables import read_labels

    reading = {"nodes": args.nodes, **file_options(args)}
    if args.dissimilar:
        graph = rp.MixedGraph(args.graph, args.dissimilar, **reading)
    else:
        graph = rp.MixedGraph.from_signed(args.graph, **reading)
    print(graph, file=sys.stdout if args.out else sys.stderr, flush=True)
    labels = read_labels(args.labels, graph.node_index, args.label)
    notes = []
    if args.infer_signs:
        graph = rp.MixedGraph.from_network(graph, labels)
        notes.append(_listed("Edges between classes, over chance:", graph.compatibility))

    names = ("gamma", "normalize", "regularization", "max_iterations")
    options = {name: value for name in names if (value := getattr(args, name)) is not None}
    if args.features:
        options["features"] = read_features(args.features, graph.node_index)
    result = getattr(rp, _METHODS[args.method])(graph, labels, **options)
    table = result.to_frame()
    if args.suggest is not None:
        asked = result.suggest(args.suggest)
        table["ask"] = asked.assign(ask=range(1, len(asked) + 1))["ask"].astype("Int64")
        notes.append(_listed("Label these next:", asked))
    if args.suspects is not None:
        suspects = result.suspects(args.suspects)
        table["wrong"] = suspects["wrong"]
        notes.append(_listed("The labels that are most likely wrong:", suspects))

    table, summary = table.round(6), "\n\n".join([str(result), *notes])
    if args.out:
        write_csv(table, args.out)
        print(f"{summary}\nWrote {args.out}")
    else:
        sys.stdout.write(to_csv_text(table))
        print(summary, file=sys.stderr)
    return 0


def _listed(title: str, table: Any) -> str:
    rows = table.reset_index(allow_duplicates=True).round(2)
    return f"{title}\n{rows.to_string(index=False, max_rows=_ROWS_LISTED, na_rep='')}"


def _gamma(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
