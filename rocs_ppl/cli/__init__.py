"""The ``rocs`` command.

Each sub-command is a module with ``add_parser(subparsers)`` and ``run(args)``. Heavy imports go
inside ``run``, which keeps ``rocs --help`` fast.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from rocs_ppl.cli.cache import cache_compiled_code, discard_damaged_entries
from rocs_ppl.cli.wording import with_options
from rocs_ppl.data.interrupts import sigterm_as_interrupt

_COMMANDS = ("fit", "predict", "classify", "evaluate", "demo")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    args = _build_parser().parse_args(argv)
    cache_compiled_code()
    try:
        with warnings.catch_warnings(), sigterm_as_interrupt():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            discard_damaged_entries()
            return import_module(f".{args.command}", __name__).run(args) or 0
    except BrokenPipeError:  # as under `| head`; Python would complain again on its last flush
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        _report("error", f"{error.filename}: {error.strerror}." if error.filename else error)
    except (ValueError, FloatingPointError, MemoryError) as error:
        _report("error", str(error) or "Out of memory.")
    except KeyboardInterrupt:
        _report("error", "Interrupted.")
        return 130
    return 1


def _build_parser() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = _Parser(
        prog="rocs",
        description="Overlapping clusters, link prediction and node classification for networks.",
    )
    parser.add_argument("--version", action="version", version=version("rocs_ppl"))
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        import_module(f".{command}", __name__).add_parser(subparsers)
    return parser


def _report(kind: str, message: object) -> None:
    print(f"rocs: {kind}: {with_options(message)}", file=sys.stderr)
