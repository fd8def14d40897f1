"""A study's tidy result, and its summaries."""

import re
from collections.abc import Hashable, Sequence
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from rocs_ppl.arguments import check_fraction
from rocs_ppl.studies.metrics import METRICS, VALUE_METRICS

# An underscore inside a word is plain text already.
_MARKDOWN = re.compile(r"[\\|*`\[\]~$]|(?<![^\W_])_|_(?![^\W_])")


class _TextTable(pd.DataFrame):
    """A table of text, which stays as it is in Markdown: 007 is no number, and <b> no tag."""

    @property
    def _constructor(self) -> type[_TextTable]:
        return _TextTable

    def to_markdown(self, *args: Any, **options: Any) -> Any:
        def as_text(name: Any) -> str:
            return escape(_MARKDOWN.sub(r"\\\g<0>", " ".join(str(name).splitlines())), quote=False)

        table = pd.DataFrame(self).map(as_text).rename(index=as_text, columns=as_text)
        return table.to_markdown(*args, **{"disable_numparse": True} | options)


class Study(pd.DataFrame):
    """A DataFrame with one row a run, and three ways to summarise it.

    The columns are ``method``, ``repeat``, ``fold``, the metrics, ``seconds``, whatever ``record``
    returned, ``test_pairs``, ``test_links``, ``train_links``, and ``failure`` (empty text if the
    run finished). ``Study(pd.read_csv(path))`` restores a saved one.
    """

    @property
    def _constructor(self) -> type[Study]:
        return Study

    @property
    def _metrics(self) -> list[str]:
        return [*METRICS, *(name for name in VALUE_METRICS.values() if name in self)]

    def summary(self, metrics: Sequence[str] | None = None) -> pd.DataFrame:
        """Return the ``mean``, ``sd`` and ``count`` of each metric over each method's runs."""
        metrics = [*self._metrics, "seconds"] if metrics is None else metrics
        by_method = pd.DataFrame(self).groupby("method", sort=False)[list(metrics)]
        return by_method.agg(["mean", "std", "count"]).rename(columns={"std": "sd"}, level=1)

    def table(self, metrics: Sequence[str] | None = None, digits: int = 3) -> pd.DataFrame:
        """Return "mean ± sd" as text, for ``to_markdown`` or ``to_latex``.

        A cell that lacks some of its method's runs says how many it stands on.
        """
        summary = self.summary(metrics)
        num_splits = len(self[["repeat", "fold"]].drop_duplicates())

        def cell(mean: float, sd: float, count: int) -> str:
            if not count:
                return ""
            text = f"{mean:.{digits}f}" + (f" ± {sd:.{digits}f}" if count > 1 else "")
            return text if count >= num_splits else f"{text} ({count} of {num_splits} runs)"

        cells = {
            metric: [cell(*row) for row in summary[metric].itertuples(index=False)]
            for metric in summary.columns.unique(0)
        }
        return _TextTable(cells, index=summary.index)

    def differences(
        self,
        reference: Hashable | None = None,
        metrics: Sequence[str] | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Return each method minus the reference, paired by split, with a confidence interval.

        Splits share most of their training data, so a plain t interval would be too narrow. The
        variance is scaled by 1 / runs + test links / training links (Nadeau and Bengio 2003).

        Parameters
        ----------
        reference : str, optional
            The method to subtract. By default, the first.
        metrics : sequence of str, optional
        level : float
            The interval's coverage.

        Returns
        -------
        pandas.DataFrame
            ``difference``, ``low``, ``high`` and ``runs``, by method and metric.
        """
        runs = pd.DataFrame(self).set_index(["repeat", "fold"])
        names = runs["method"].unique().tolist()
        reference = names[0] if reference is None else reference
        if reference not in names:
            raise ValueError(f"The study has no method {reference!r}. It has {names}.")
        check_fraction("level", level)
        base = runs[runs["method"] == reference]
        overlap = base["test_links"].sum() / max(base["train_links"].sum(), 1)
        rows = []
        for name in (name for name in names if name != reference):
            for metric in self._metrics if metrics is None else metrics:
                gaps = (runs.loc[runs["method"] == name, metric] - base[metric]).dropna()
                if count := len(gaps):
                    spread = gaps.std() * np.sqrt(1 / count + overlap)
                    mean, half = gaps.mean(), stdtrit(count - 1, (1 + level) / 2) * spread
                    rows.append((name, metric, mean, mean - half, mean + half, count))
        columns = ["method", "metric", "difference", "low", "high", "runs"]
        return pd.DataFrame(rows, columns=columns).set_index(["method", "metric"])
