import base64
import io
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import rocs_ppl as rp
from rocs_ppl import markup
from rocs_ppl.plots.arrangement import arrange
from tests.plots.cases import AWKWARD, awkward_classification, awkward_fit, planted_fit
from tests.posterior.handmade import random_fit


class Page(HTMLParser):
    """What a browser would make of some HTML."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f"{data}|"


def report(fit, folder, **options):
    rp.write_report(fit, folder / "report.html", **options)
    return Page((folder / "report.html").read_text("utf-8"))


def test_the_report_keeps_names_as_text_and_loads_nothing(tmp_path):
    page = report(awkward_fit(), tmp_path, title="</title><iframe>ü")
    assert not page.tags & {"script", "iframe"}
    assert all(name in page.text for name in [*AWKWARD, "</title><iframe>ü"])
    assert [address[:22] for address in page.addresses] == ["data:image/png;base64,"] * 2


def test_the_report_shows_the_fit(tmp_path):
    fit = planted_fit([range(5), range(4, 8)], 10)
    page = report(fit, tmp_path)
    assert "Found 2 clusters of 5 and 4 nodes" in page.text
    assert "|0|5|1.00|0.160|1.00|0, 1, 2, 3, 4|1|4|1.00|0.167|1.00|4, 5, 6, 7|" in page.text
    assert "|Most like noise: 8, 9.|" in page.text
    best = fit.top_links(1).to_dict("records")[0]
    assert "upper|{source}|{target}|{probability:#.3g}|".format(**best) in page.text
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(page.addresses[0][22:]))))
    order = arrange(fit, fit.network)[0].order
    linked = fit.network.adjacency()[np.ix_(order, order)] == 1
    np.testing.assert_array_equal(pixels.max(-1) < 128, linked)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: planted_fit([], 5), "None holds across the draws"),
        (lambda: random_fit("bipartite", shape=(1, 1))[0], "Clusters of column nodes"),
        (lambda: random_fit("directed", "poisson", True)[0], "Unknown pairs are orange"),
    ],
)
def test_the_report_covers_every_kind_of_fit(tmp_path, make, words):
    assert words in report(make(), tmp_path).text


def test_the_report_does_not_load_matplotlib():
    code = "import sys, rocs_ppl; rocs_ppl.write_report; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_notebook_displays_say_what_printing_does():
    fit = awkward_fit()
    shown = {
        "Found 2 clusters": fit,
        "both in cluster 0": fit.explain(*AWKWARD[:2]),
        "transitivity": fit.posterior_predictive(2),
        "Gamma(concentration": rp.ROCS(),
        AWKWARD[0]: awkward_classification(gamma=0.5),
    }
    for words, value in shown.items():
        page = Page(value._repr_html_())
        assert words in page.text
        assert words in str(value)
        assert "script" not in page.tags


def test_every_way_into_a_card_is_escaped():
    name = AWKWARD[0]
    parts = markup.paragraphs([name, f"- {name}"]), markup.table([name], [[name]])
    assert Page(markup.card(name, *parts)).text == f"{name}|" * 5
