"""A stand-in for the compiled sweep that compiles at once: it draws a fresh intercept."""

import jax
import jax.numpy as jnp

FULL_AT = 1000
"""After this sweep a chain reports that it ran out of slots."""


def advance(target, key, state, num_warmup, stop, next_kept):
    sweeps = jnp.where(state.sweeps < FULL_AT, jnp.minimum(stop, FULL_AT), stop)
    noise = jnp.sin(key[0] % 1000 + 1.0 * sweeps**2)
    params = state.params._replace(intercept=noise - 3)
    filled = sweeps == FULL_AT
    return state._replace(params=params, sweeps=sweeps, filled=filled), {}, noise


def advance_and_forget(target, key, state, *schedule):
    """As `advance`, but the chains lose their different starts, and so agree."""
    params = jax.tree.map(lambda x: jnp.full_like(x, 0.5), state.params)
    return advance(target, key, state._replace(params=params), *schedule)


if __name__ == "__main__":  # says where each of three chains ran, and what they drew
    import rocs_ppl as rp
    from rocs_ppl.fitting import driver
    from rocs_ppl.gibbs import chain, runner

    def rounds(run, *rest):
        yield from runner.rounds(run, *rest)
        print([state.sweeps.device.id for state in run.states])

    chain.advance, driver.rounds = advance, rounds
    fit = rp.ROCS().fit(rp.datasets.synthetic(0).network, 3, 12, 6, 2, progress=False)
    print(fit.samples.log_lik.tolist())
