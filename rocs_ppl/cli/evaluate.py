"""``rocs evaluate``: a link-prediction study of a network."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocs_ppl.arguments import check_count
from rocs_ppl.cli.cache import discard_damaged_entries
from rocs_ppl.cli.inputs import add_network_arguments, load_network, network_files
from rocs_ppl.cli.outputs import prepare_outputs

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from rocs_ppl.data.network import Network
    from rocs_ppl.studies.holdouts import Holdout
    from rocs_ppl.studies.runs import Method

_OUTPUTS = ("runs.csv", "differences.csv", "table.md")
_MODELS = ("ROCS", "ROCS.paper", "LFRM", "LinkPredictor")
_SAMPLING = ("num_chains", "num_warmup", "num_samples")


def add_parser(subparsers: Any) -> None:
    """Add the sub-command."""
    parser = subparsers.add_parser(
        "evaluate",
        usage="%(prog)s network [options]",
        help="compare link predictors on held-out pairs",
        description="Hide pairs, predict them with each method, and write runs.csv, "
        "differences.csv and table.md. The same command resumes an interrupted study.",
    )
    parser.add_argument(
        "--methods",
        metavar="A,B",
        type=lambda text: [name.strip() for name in text.split(",")],
        help=f"from {', '.join(_MODELS)}, OCNMF, KPMF, BCD, NRLMF, KLNMF, StackedPaths, "
        "BoostedPaths, CommonNeighbours, Jaccard, AdamicAdar, ResourceAllocation and "
        "PreferentialAttachment; differences are from the first "
        "(default: ROCS and every baseline that suits the network)",
    )
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=Path,
        help="the folder to write to (default: NAME_study here, for a network NAME.csv)",
    )
    parser.add_argument(
        "--k", metavar="N", type=int, help="for precision and hits at k (default: test links; 10)"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    add_network_arguments(parser)

    group = parser.add_argument_group("the hold-out")
    kinds = group.add_mutually_exclusive_group()
    kinds.add_argument(
        "--holdout",
        choices=("pairs", "edges", "absent", "rows", "columns"),
        help="random pairs (the default); edges and as many non-edges, for large networks; "
        "links made absent, among all absent pairs; or all pairs of some row or column nodes",
    )
    kinds.add_argument("--folds", metavar="N", type=int, help="k-fold cross-validation of pairs")
    kinds.add_argument("--test-pairs", metavar="FILE", help="your own pairs to hide")
    group.add_argument(
        "--fraction", metavar="F", type=float, help="the share hidden (default: 0.1; nodes: 0.15)"
    )
    group.add_argument(
        "--hard-negatives",
        metavar="N",
        type=int,
        help="with --holdout absent, test only the N nearest non-links of each hidden link's ends",
    )
    group.add_argument("--repeats", metavar="N", type=int, default=3, help="(default: 3)")
    group.add_argument("--seed", metavar="N", type=int, default=0, help="(default: 0)")

    group = parser.add_argument_group("running")
    where = group.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=int, default=1, help="processes (default: 1)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    for name in _SAMPLING:
        group.add_argument(
            f"--{name.replace('_', '-')}", metavar="N", type=int, help="as for rocs fit"
        )


def run(args: argparse.Namespace) -> int:
    """Run the study and write its tables. The status is 1 if a run failed."""
    network = load_network(args)
    holdout = _holdout(args, network)
    methods = _methods(args.methods, network, holdout)
    folder = args.out or Path(f"{Path(args.network).name.split('.')[0]}_study")
    outputs = [folder / name for name in _OUTPUTS]
    prepare_outputs(outputs, [*network_files(args), args.test_pairs])
    print(network, flush=True)

    from rocs_ppl.data.files import atomic_write, write_csv
    from rocs_ppl.studies.harness import evaluate

    options = {name: value for name in _SAMPLING if (value := getattr(args, name)) is not None}
    with _executor(args) as executor:
        study = evaluate(
            network,
            methods,
            holdout,
            repeats=args.repeats,
            seed=args.seed,
            k=args.k,
            fit_options=options,
            cache=folder / "cache",
            executor=executor,
            progress=not args.quiet,
        )
    runs_path, differences_path, table_path = outputs
    write_csv(study, runs_path)
    write_csv(study.differences(), differences_path)
    table = study.table().to_markdown()
    with atomic_write(table_path) as temporary:
        temporary.write_text(f"{table}\n", encoding="utf-8")
    print(table)
    print(f"Wrote {', '.join(_OUTPUTS)} in {folder}")
    return int((study["failure"] != "").any())


def _holdout(args: argparse.Namespace, network: Network) -> Holdout:
    from rocs_ppl.data.tables import read_pairs
    from rocs_ppl.studies import holdouts

    share = {} if args.fraction is None else {"fraction": args.fraction}
    if share and (args.test_pairs or args.folds is not None):
        raise ValueError("--fraction does not apply to --folds or --test-pairs.")
    if args.holdout == "absent":
        return holdouts.AbsentLinks(hard_negatives=args.hard_negatives, **share)
    if args.hard_negatives is not None:
        raise ValueError("--hard-negatives needs --holdout absent.")
    if args.test_pairs:
        return holdouts.GivenPairs(read_pairs(args.test_pairs, network.rows, network.columns))
    if args.folds is not None:
        return holdouts.KFold(args.folds)
    if args.holdout in ("rows", "columns"):
        return holdouts.NewNodes(side=args.holdout.removesuffix("s"), **share)
    return (holdouts.SampledEdges if args.holdout == "edges" else holdouts.RandomPairs)(**share)


def _methods(names: list[str] | None, network: Network, holdout: Holdout) -> dict[str, Method]:
    from operator import attrgetter

    import rocs_ppl as rp

    wanted = None if names is None else [name for name in names if name not in _MODELS]
    baselines = rp.baselines.standard(network, holdout, wanted)
    return {
        name: attrgetter(name)(rp)() if name in _MODELS else baselines[name]
        for name in names or ["ROCS", *baselines]
    }


@contextmanager
def _executor(args: argparse.Namespace) -> Iterator[Executor | None]:
    check_count("--jobs", args.jobs, 1)
    if args.scheduler:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise ValueError("--scheduler needs Dask: pip install distributed.") from None
        with Client(args.scheduler) as client:
            yield client.get_executor()
    elif args.jobs > 1:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import active_children, get_context

        # JAX's threads do not survive a fork.
        with ProcessPoolExecutor(args.jobs, get_context("spawn"), discard_damaged_entries) as pool:
            try:
                yield pool
            except KeyboardInterrupt:  # SIGTERM reaches only this process, which would wait
                for worker in active_children():
                    worker.terminate()
                raise
    else:
        yield None
