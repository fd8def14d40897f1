"""XLA's options: that loops do fuse, and that fits run when an option is gone."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import rocs_ppl as rp
from rocs_ppl import xla
from rocs_ppl.fitting.plans.choice import plan_for
from rocs_ppl.gibbs import chain, leg

# The loop of sweeps, and in it those of leapfrog steps or random bits. A scan's nest far deeper.
MOST_DEPTH = 2


def loop_depths(compiled):
    """How deep each loop lies, of those that XLA runs operation by operation."""
    blocks = re.findall(r"(?ms)^(ENTRY )?%?([\w.\-]+) [^\n]*\{\n(.*?)^\}", compiled.as_text())
    bodies = {name: body for _, name, body in blocks}

    def loops_in(name, depth):
        for line in bodies[name].splitlines():
            if 'xla_cpu_small_call="true"' in line or " fusion(" in line:
                continue
            is_loop = " while(" in line
            if is_loop:
                yield depth + 1
            called = re.findall(
                r"(?:body|to_apply|_computations?)=\{?([^}]*?)(?:\}|, \w+=|$)", line
            )
            for callee in re.findall(r"[\w.\-]+", " ".join(called)):
                yield from loops_in(callee, depth + is_loop)

    return list(loops_in(next(name for entry, name, _ in blocks if entry), 0))


def large_network(size, num_edges):
    """With a similarity, so that every loop of the engine is there."""
    data, nodes = rp.datasets.planted(size, num_edges, 8), np.arange(size)
    ring = sparse.csr_array((np.full(size, 0.5), (nodes, np.roll(nodes, 1))))
    similarity = ring + ring.T + sparse.eye_array(size)
    return rp.Network(data.network.sparse_adjacency(), similarity=similarity), data.clusters


@pytest.mark.parametrize(("size", "num_edges"), [(600, 9000), (10_000, 100_000)])
def test_a_fit_with_large_arrays_is_fused_and_right(size, num_edges):
    """On several cores XLA splits such arrays among threads, which once broke or undid fusion."""
    network, clusters = large_network(size, num_edges)
    model = rp.ROCS(max_clusters=32)
    fit = model.fit(network, 1, 12, 4, 1, progress=False)
    assert rp.overlapping_nmi(fit.clusters(), clusters) > 0.7
    target, starter, *_ = plan_for(model, network)
    depths = loop_depths(leg.prepare(starter.of_chain(0, 0), target.padded(), 1).result())
    assert max(depths) <= MOST_DEPTH


def test_loops_that_are_not_fused_show_their_depth():
    """XLA fuses small loops of its own accord, so that pass is switched off here."""

    def nested(count):
        def deeper(_, x, depth=MOST_DEPTH):
            return jax.lax.fori_loop(0, count, partial(deeper, depth=depth - 1), x) if depth else -x

        return jax.lax.fori_loop(0, count, deeper, jnp.ones(2))

    options = {"xla_disable_hlo_passes": "small-while-loop-hoisting"}
    compiled = jax.jit(nested, compiler_options=options).lower(3).compile()
    assert max(loop_depths(compiled)) > MOST_DEPTH


def test_a_fit_runs_unfused_when_an_option_is_gone(monkeypatch):
    network, schedule = rp.Network(nx.ring_of_cliques(3, 5)), (1, 2, 2, 1)
    fused = rp.LFRM().fit(network, *schedule, progress=False)
    target, starter, *_ = plan_for(rp.LFRM(), network)
    arguments = target, np.zeros(2, np.uint32), starter.of_chain(0, 0), 0, 0, 0

    def is_marked():
        sweeps = xla.jit(chain.advance, xla.FUSION)
        return "xla_cpu_small_call" in sweeps.lower(*arguments).as_text()

    assert is_marked()
    monkeypatch.setattr(xla, "FUSION", (*xla.FUSION, ("xla_cpu_option_of_the_past", True)))
    assert not xla.accepts(xla.FUSION, xla.default_device())
    unfused = rp.LFRM().fit(network, *schedule, progress=False)
    np.testing.assert_allclose(unfused.samples.log_lik, fused.samples.log_lik, rtol=1e-3)
    assert not is_marked()


def test_the_installed_jax_does_not_miscompile_a_sum_of_products():
    """JAX 0.10.2 does, in custom models and predictions too, so the requirements exclude it."""
    points = jnp.zeros((32_769, 3)).at[:, 0].set(jnp.arange(32_769))
    squares = jax.jit(jax.vmap(lambda point: jnp.sum((jnp.eye(3) @ point) ** 2)))(points)
    assert squares[-1] == 2.0**30


def test_tracing_in_threads_gives_the_program_of_the_main_thread():
    target, starter, *_ = plan_for(rp.ROCS(), rp.Network(nx.ring_of_cliques(3, 5)))
    arguments = target, np.zeros(2, np.uint32), starter.of_chain(0, 0), 0, 0, 0

    def program(fused):
        sweeps = partial(chain.advance)  # a new function, which no cache knows
        return str((xla.jit if fused else jax.jit)(sweeps).trace(*arguments).jaxpr)

    expected = [program(True), program(False)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(program, [True, False] * 2)) == expected * 2
    assert expected[0] != expected[1]


def test_a_background_compilation_has_the_callers_precision():
    with jax.enable_x64():
        compiled = xla.start_compiling(jnp.add, (1e-12,), (np.ones(1),), ()).result()
        assert compiled(np.ones(1))[0] > 1
