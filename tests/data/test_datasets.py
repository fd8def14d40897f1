import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import platformdirs
import pytest
from numpy.testing import assert_array_equal

from rocs_ppl import datasets
from rocs_ppl.data.datasets import downloads, public

PUBLISHED = {
    "facebook/348.edges": "349 350\r\n350 349\r\n",
    "facebook/348.feat": "349 1 0\n350 1 1\n351 0 0\n",
    "facebook/348.featnames": "0 birthday;feature 1\n1 gender;feature 7\n",
    "facebook/348.egofeat": "0 1\n",
    "facebook/348.circles": "circle0\t349\t350\ncircle1\t350\n",
    "yamanishi/nr_admat_dgc.txt": "\tD1\tD2\tD3\nhsa1\t0\t0\t1\nhsa2\t1\t0\t0\n",
    "yamanishi/nr_simmat_dc.txt": "\tD1\tD2\tD3\nD1\t1\t.2\t0\nD2\t.4\t.9\t0\nD3\t0\t0\t1\n",
    "yamanishi/nr_simmat_dg.txt": "\thsa1\thsa2\nhsa1\t1\t.5\nhsa2\t.5\t1\n",
    "lazega/ELattr.dat": "01 1 1 1 31 64 1 1\r\n02 1 2 1 32 62 2 1\r\n03 2 1 3 13 37 1 2\r\n",
    "lazega/ELadv.dat": "0 1 0\r\n0 0 1\r\n1 0 0\r\n",
}


def shared_clusters(data):
    member = np.zeros((len(data.network.nodes), len(data.clusters)), dtype=bool)
    for column, cluster in enumerate(data.clusters):
        member[list(cluster), column] = True
    return member @ member.T


def test_synthetic_has_the_stated_structure_and_rates():
    data = datasets.synthetic()
    assert [len(cluster) for cluster in data.clusters] == [12, 12, 12]
    assert set.union(*data.clusters) == set(data.relevant.index[data.relevant]) == set(range(30))
    mean = np.mean([datasets.synthetic(seed).network.adjacency() for seed in range(20)], axis=0)
    shared, relevant = shared_clusters(data), np.outer(data.relevant, data.relevant)
    rates = [np.nanmean(mean[pairs]) for pairs in (shared, relevant & ~shared, ~relevant)]
    assert rates == pytest.approx([0.9, 0.02, 0.1], abs=0.015)


def test_planted_has_the_stated_counts_and_structure():
    data = datasets.planted(1000, 8000, 10, noise_nodes=0.1)
    assert (data.network.shape, data.network.num_edges) == ((1000, 1000), 8000)
    assert (data.relevant.sum(), sum(map(len, data.clusters))) == (900, 1080)
    sources, targets = data.network.links.T
    relevant = data.relevant.to_numpy()
    assert (
        shared_clusters(data)[sources, targets][relevant[sources] & relevant[targets]].mean() > 0.9
    )
    degrees = data.network.sparse_adjacency().sum(axis=1)
    assert degrees[~relevant].mean() == pytest.approx(degrees[relevant].mean(), rel=0.15)


def test_planted_is_seeded_and_can_have_hubs():
    even, again, other, skewed = (
        datasets.planted(2000, 10_000, 4, **options).network
        for options in ({}, {}, {"seed": 1}, {"power_law": 2.2})
    )
    assert_array_equal(even.links, again.links)
    assert not np.array_equal(even.links, other.links)
    assert np.bincount(skewed.links.ravel()).max() > 5 * np.bincount(even.links.ravel()).max()
    with pytest.raises(ValueError, match="too small"):
        datasets.planted(10, 46, 2)


def test_drug_target_families_link_and_look_alike():
    data = datasets.drug_target()
    rows, columns = data.network.rows, data.network.columns
    drugs, other = (rows.positions(cluster) for cluster in data.clusters[0][:2])
    targets = columns.positions(data.clusters[1][0])
    adjacency, similarity = data.network.adjacency(), data.network.similarities[0]
    assert (
        adjacency[np.ix_(drugs, targets)].mean()
        > 0.6
        > 0.3
        > adjacency[np.ix_(other, targets)].mean()
    )
    assert similarity[np.ix_(drugs, drugs)].mean() > similarity[np.ix_(drugs, other)].mean() + 0.1


def test_signed_edges_mostly_agree_with_the_classes():
    data = datasets.signed(500, 5000, 3, dissimilar=0.3)
    edges, classes = data.adjacency.tocoo(), data.labels.to_numpy()
    equal = classes[edges.row] == classes[edges.col]
    assert (equal.mean(), np.mean(equal == (edges.data > 0))) == pytest.approx((0.7, 0.9), abs=0.02)
    assert (data.adjacency != data.adjacency.T).nnz == 0


@pytest.fixture
def published(tmp_path):
    root = tmp_path / "published"
    for name, text in PUBLISHED.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


def test_facebook_from_a_folder(published):
    data = datasets.facebook(348, published / "facebook")
    assert (data.network.nodes, data.network.num_edges) == (["349", "350", "351"], 1)
    assert data.clusters == [{"349", "350"}, {"350"}]
    assert data.attributes["gender;feature 7"].tolist() == [0, 1, 0]
    assert datasets.facebook(348, published / "facebook", include_ego=True).network.num_edges == 4


def test_yamanishi_has_drugs_as_rows(published, links):
    network = datasets.yamanishi("nr", published / "yamanishi").network
    assert links(network) == {("D3", "hsa1"), ("D1", "hsa2")}
    assert [similarity[0, 1] for similarity in network.similarities] == pytest.approx([0.3, 0.5])


def test_lazega_from_a_folder(published, links):
    data = datasets.lazega("advice", published / "lazega")
    assert links(data.network) == {("1", "2"), ("2", "3"), ("3", "1")}
    assert data.attributes.loc["3", ["office", "age"]].tolist() == ["Providence", 37]


@pytest.fixture
def host(published, tmp_path, monkeypatch):
    """A server of the published files, which first gives the answers in its list `bad`."""
    shutil.make_archive(published / "facebook", "gztar", published, "facebook")
    shutil.make_archive(published / "LazegaLawyers", "zip", published / "lazega")

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, output):
            content = source.read()
            output.write(server.bad.pop()(content) if server.bad else content)

        def send_header(self, name, value):
            if name != "Content-Length":
                super().send_header(name, value)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=published))
    server.bad = []
    paths = {
        "facebook": "facebook.tar.gz",
        "yamanishi": "yamanishi/",
        "lazega": "LazegaLawyers.zip",
    }
    urls = {name: f"http://127.0.0.1:{server.server_port}/{path}" for name, path in paths.items()}
    assert all(url.startswith("https://") for url in public.URLS.values())
    monkeypatch.setattr(public, "URLS", urls)
    monkeypatch.setattr(downloads, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


LOADERS = {
    1: datasets.facebook,
    2: partial(datasets.yamanishi, "nr"),
    3: partial(datasets.lazega, "advice"),
}


def login_page(content):
    return b"<!DOCTYPE html><p>Log in"


@pytest.mark.parametrize("num_edges", LOADERS)
@pytest.mark.parametrize("spoil", [login_page, lambda content: content[:21]])
def test_a_bad_download_is_fetched_again_and_a_good_one_is_not(host, num_edges, spoil):
    host.bad += [spoil]
    assert LOADERS[num_edges]().network.num_edges == num_edges
    host.bad += [spoil]
    assert LOADERS[num_edges]().network.num_edges == num_edges
    assert host.bad == [spoil]


def test_nothing_bad_stays_in_the_cache(host, tmp_path):
    cache = tmp_path / "rocs_ppl/datasets"
    host.bad += [login_page] * 3
    with pytest.raises(OSError, match="pass folder="):
        datasets.facebook()
    assert not list(cache.iterdir())
    (cache / "facebook.tar.gz").write_text("left by an earlier run")
    assert datasets.facebook().network.num_edges == 1
    with pytest.raises(OSError, match="pass folder="):
        datasets.yamanishi("gpcr")
