"""``rocs predict``: the likeliest missing links, with reasons."""

import argparse
import ast
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocs_ppl.arguments import check_count, check_fraction
from rocs_ppl.cli.inputs import add_network_arguments, load_network, network_files
from rocs_ppl.cli.outputs import fresh_folder, prepare_outputs

if TYPE_CHECKING:
    from rocs_ppl.data.network import Network
    from rocs_ppl.data.nodes import NodeIndex

_OUTPUTS = ("predictor.nc", "candidates.csv", "report.html")
_SIDES = ("row", "column")
_NAME_COLUMNS = ["displayname", "name", "title", "symbol"]
_PRINTED = 5


def add_parser(subparsers: Any) -> None:
    """Add the sub-command."""
    parser = subparsers.add_parser(
        "predict",
        usage="%(prog)s network [--for NODE] [options]",
        help="list the likeliest missing links, with reasons",
        description="Rank missing links by paths, similarities and ROCS together, and write "
        "candidates.csv, report.html and predictor.nc.",
    )
    parser.add_argument(
        "--for", dest="chosen", metavar="NODE", action="append", help="list this node's candidates"
    )
    parser.add_argument(
        "--side", choices=_SIDES, help="whether --for names a source (row) or a target (column)"
    )
    parser.add_argument(
        "--top", metavar="N", type=int, help="links to list (default: 100, or 20 for each node)"
    )
    parser.add_argument(
        "--undiscovered",
        metavar="F",
        type=float,
        default=0.1,
        help="the share of all true links that the file lacks (default: 0.1)",
    )
    parser.add_argument(
        "--no-rocs", dest="rocs", action="store_false", help="leave ROCS out, which takes seconds"
    )
    parser.add_argument(
        "--names", metavar="FILE", help="a table of nodes and what to call them (default: --nodes)"
    )
    for side in _SIDES:
        parser.add_argument(f"--{side}-names", metavar="FILE", help=f"--names for the {side}s")
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="the folder to write to (default for NAME.csv: NAME_links, or else NAME_links_2, ...)",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="(default: 0)")
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    add_network_arguments(parser)


def run(args: argparse.Namespace) -> None:
    """Fit the predictor and write its candidates."""
    count = (20 if args.chosen else 100) if args.top is None else args.top
    check_count("--top", count, 1)
    check_fraction("--undiscovered", args.undiscovered)
    network = load_network(args)
    names = _display_names(args, network)
    chosen = [_find(text, args.side, network, names) for text in dict.fromkeys(args.chosen or ())]
    folder = args.out or fresh_folder(args.network, "links")
    predictor_path, table_path, report_path = outputs = [folder / name for name in _OUTPUTS]
    prepare_outputs(outputs, [*network_files(args), args.names, args.row_names, args.column_names])
    if (folder / "fit.nc").exists() or (
        not predictor_path.exists() and (table_path.exists() or report_path.exists())
    ):
        raise ValueError(
            f"{folder} holds results that are not this command's. Choose another --out."
        )
    print(network, flush=True)

    import pandas as pd

    import rocs_ppl as rp
    from rocs_ppl.data.files import write_csv
    from rocs_ppl.posterior.wording import wrapped
    from rocs_ppl.report.candidates import write_candidates

    fit = rp.LinkPredictor(args.undiscovered, args.rocs).fit(network, args.seed, not args.quiet)
    fit.save(predictor_path)
    lists = [fit.top_links(count, [node], side=side) for node, side in chosen]
    links = pd.concat(lists or [fit.top_links(count)], ignore_index=True)
    called = names if network.kind == "bipartite" else names[0]
    reasons = [fit.explain(*pair, called) for pair in zip(links.source, links.target, strict=True)]
    headings, columns, shown = _end_headings(network), [], []
    for heading, end, known in zip(headings, ("source", "target"), names, strict=True):
        shown.append(links[end].map(lambda node, known=known: known.get(node, str(node))))
        columns += [links[end].rename(heading), shown[-1].rename(f"{heading} name")][
            : 1 + bool(known)
        ]
    words = pd.Series([why.in_brief() for why in reasons], name="reasons", dtype=object)
    write_csv(pd.concat([*columns, links["probability"], words], axis=1), table_path)
    ends = pd.concat(shown, axis=1, keys=headings)
    title = f"Likely links in {Path(args.network).name}"
    write_candidates(ends, reasons, fit.paragraphs(), title, report_path)
    print(fit)
    for (source, target), why in zip(ends.values[:_PRINTED], reasons, strict=False):
        print(wrapped([f"{why.probability:.2f}  {source} - {target}: {why.in_brief(2)}"]))
    print(f"Wrote {', '.join(_OUTPUTS)} in {folder}")


def _end_headings(network: Network) -> list[str]:
    """The file's own headings for the two ends, which the account of its reading quotes."""
    quoted = r"""('(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+")"""
    found = re.search(f"Nodes from columns {quoted}, {quoted}", network.account)
    return list(map(ast.literal_eval, found.groups())) if found else ["source", "target"]


def _display_names(args: argparse.Namespace, network: Network) -> list[dict[Any, str]]:
    """For the rows and for the columns: from a file of names, or else from the file of nodes."""
    if network.kind != "bipartite" and (args.row_names or args.column_names):
        raise ValueError("--row-names and --column-names need a bipartite network.")
    names = []
    for side, nodes in zip(_SIDES, (network.rows, network.columns), strict=True):
        given = getattr(args, f"{side}_names") or args.names
        path = given or getattr(args, f"{side}_nodes") or args.nodes
        names.append(_read_names(path, nodes, bool(given)) if path else {})
    return names


def _read_names(path: str, nodes: NodeIndex, is_required: bool) -> dict[Any, str]:
    from rocs_ppl.data.columns import find_column
    from rocs_ppl.data.tables import read_node_table

    table = read_node_table(path, nodes, expect_header=True)
    column = find_column(table, _NAME_COLUMNS)
    if column is None and not is_required:
        return {}
    if column is None and table.shape[1] != 1:
        raise ValueError(f"{path} needs a column of nodes, and one headed name.")
    if not table.index.isin(nodes.index).any():
        raise ValueError(f"{path} lists none of the nodes, such as {nodes.names[0]!r}.")
    return {node: name for node, name in table.iloc[:, column or 0].items() if name}


def _find(
    text: str, side: str | None, network: Network, names: list[dict[Any, str]]
) -> tuple[Any, Any]:
    """The node that ``--for`` means, by its own spelling or else its display name, and its side."""
    from rocs_ppl.data.nodes import NodeIndex
    from rocs_ppl.data.tables import as_text

    sides = [side] if side else _SIDES[: 1 + (network.kind == "bipartite")]
    spelled, displayed = [], []
    for each in sides:
        end = _SIDES.index(each)
        nodes = (network.rows, network.columns)[end]
        spelled += [(word, x, each) for word, x in zip(as_text(nodes), nodes, strict=True)]
        displayed += [(names[end][x], x, each) for x in nodes if x in names[end]]
    words = NodeIndex(dict.fromkeys(word for word, *_ in spelled + displayed))
    words.positions([text], f"the network's {side}s" if side else "the network")
    matches = [x[1:] for x in spelled if x[0] == text] or [x[1:] for x in displayed if x[0] == text]
    if len(matches) > 1:
        options = " and ".join(f"the {each} {node!r}" for node, each in matches[:2])
        raise ValueError(
            f"{text!r} is both {options}. Give the node itself, or choose with --side."
        )
    return matches[0]
