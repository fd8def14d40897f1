import json

import h5netcdf
import h5py
import jax
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl.posterior import storage
from tests.posterior.handmade import KINDS, LINKS, random_fit, random_network

ATOMS = st.integers() | st.text() | st.binary(max_size=3) | st.dates()
NAMES = st.lists(ATOMS | st.tuples(ATOMS, ATOMS), min_size=2, max_size=6, unique=True)


def similarity(rng, size, layout):
    values = rng.random((size, size))
    return layout and layout((values + values.T) / 2 * (np.add.outer(*[range(size)] * 2) % 2 == 0))


@pytest.fixture
def saved(tmp_path):
    random_fit("undirected")[0].save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


@settings(derandomize=True, deadline=None, max_examples=12)
@given(
    names=NAMES,
    kind=st.sampled_from(KINDS),
    link=st.sampled_from(LINKS),
    shape=st.tuples(st.integers(1, 2), st.integers(1, 3)),
    layout=st.sampled_from([None, np.asarray, sparse.csr_array]),
    empty=st.booleans(),
)
def test_everything_survives_saving(tmp_path_factory, names, kind, link, shape, layout, empty):
    rng = np.random.default_rng(0)
    sizes = [len(names), len(names) + 3][: 1 + (kind == "bipartite")]
    similarities = [similarity(rng, size, layout) for size in sizes]
    network = random_network(rng, kind, names=names, similarities=similarities)
    if empty:
        network = rp.Network.from_positions(kind, network.rows, network.columns, [])
    fit, _ = random_fit(kind, *link, shape=shape, network=network)
    path = tmp_path_factory.mktemp("fits") / "fit ü.nc"
    fit.save(path)
    loaded = rp.load(path)

    def contents(fit):
        held = [x for x in fit.network.similarities if x is not None]
        held = [(sparse.issparse(x), sparse.csr_array(x).toarray()) for x in held]
        return fit.samples, fit.states, fit.network.links, fit.network.unknown, held

    def assert_identical(first, second):
        np.testing.assert_array_equal(first, second, strict=True)

    jax.tree.map(assert_identical, contents(loaded), contents(fit))
    assert loaded.record == fit.record
    assert loaded.network.kind == kind
    assert repr(loaded.network.nodes) == repr(network.nodes)


def test_format_version_2_keeps_its_layout(saved):
    """Saved fits outlive releases: a change here needs a new format version."""
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        assert (tree.format, tree.format_version) == ("rocs_ppl fit", 2)
        assert set(tree.attrs) == {"format", "format_version", "kind", "link", "record"}
        assert " ".join(json.loads(tree.record)) == (
            "model learned max_clusters seed planned num_warmup thinning sweeps ending target_rhat "
            "priors budget adds_chains stage stuck_chains"
        )
        assert set(tree.children) == {"network", "draws", "state_0", "state_1"}
        layout = {
            f"{group}/{name}": f"{variable.dtype} {' '.join(variable.dims)}".strip()
            for group in ("network", "draws", "state_0")
            for name, variable in tree[group].data_vars.items()
            if not (group == "state_0" and name.startswith("hyper_"))
        }
        lists = tree["draws"]["memberships_0"].to_numpy()
    assert layout == {
        "network/links": "int32 link end",
        "network/unknown": "int32 unknown_pair end",
        "network/nodes_0": "uint8 nodes_0_axis_0",
        "draws/memberships_0": "int8 chain draw node_0 place_0",
        "draws/relevant_0": "bool chain draw node_0",
        "draws/effects_0": "float32 chain draw node_0",
        "draws/weights": "float32 chain draw slot target_slot",
        "draws/intercept": "float32 chain draw",
        "draws/hyper_noise_rate": "float32 chain draw",
        "draws/counts_flips": "float32 chain draw accepted_or_made",
        "draws/log_lik": "float64 chain draw",
        "state_0/memberships_0": "int32 node_0 place_0",
        "state_0/relevant_0": "bool node_0",
        "state_0/effects_0": "float32 node_0",
        "state_0/weights": "float32 slot target_slot",
        "state_0/intercept": "float32",
        "state_0/step_size": "float32",
        "state_0/sweeps": "int32",
        "state_0/filled": "bool",
    }
    memberships = random_fit("undirected")[1][0][0].sides[0].memberships
    np.testing.assert_array_equal((lists[0, 0, :, :, None] == np.arange(10)).any(1), memberships)


@pytest.mark.parametrize("share", [0.0001, 0.01, 0.5, 0.9999])
def test_a_truncated_file_is_refused(saved, share):
    whole = saved.read_bytes()
    saved.write_bytes(whole[: int(len(whole) * share) + 1])
    with pytest.raises(ValueError, match="truncated or damaged"):
        rp.load(saved)


def test_a_flipped_bit_in_the_draws_is_noticed(saved):
    whole = bytearray(saved.read_bytes())
    with h5py.File(saved) as file:
        whole[file["draws/weights"].id.get_chunk_info(0).byte_offset + 5] ^= 1
    saved.write_bytes(whole)
    with pytest.raises(ValueError, match="damaged"):
        rp.load(saved)


def test_a_file_that_claims_too_much_is_refused(saved):
    with h5netcdf.File(saved, "a") as file:
        file["draws"].dimensions["huge"] = 10**12
        file["draws"].create_variable("hyper_huge", ("huge",), "f4", chunks=(1024,))
    with pytest.raises(ValueError, match="claims more"):
        rp.load(saved)


def test_newer_and_foreign_files_are_refused(saved):
    with h5netcdf.File(saved, "a") as file:
        file.attrs["format_version"] = 3
    with pytest.raises(ValueError, match=r"format version 3.*Upgrade"):
        rp.load(saved)
    xr.Dataset({"x": ("y", [1])}).to_netcdf(saved, engine="h5netcdf")
    with pytest.raises(ValueError, match="not a saved rocs_ppl fit"):
        rp.load(saved)
    for content in (b"", b"source,target\n", b"\x80\x04N."):
        saved.write_bytes(content)
        with pytest.raises(ValueError, match="not a saved rocs_ppl fit"):
            rp.load(saved)
    with pytest.raises(FileNotFoundError):
        rp.load(saved.with_name("absent.nc"))


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    before, fit = saved.read_bytes(), rp.load(saved)
    monkeypatch.setattr(storage, "_write_parameters", fail)
    with pytest.raises(OSError, match="No space"):
        fit.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]
