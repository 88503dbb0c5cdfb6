"""Fixed and random effects, from a `(subject, model)` table of log evidences.

Random effects follow Stephan et al. (2009), and their protection Rigoux et al. (2014).
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel
from scipy import special

from heschl.errors import HeschlError

Array = NDArray[np.float64]

_SETTLED = 1e-3
_NEGLIGIBLE = 1e-14
_NODES = 400


class Standing(BaseModel):
    """How one model, or one family, stands among the others."""

    model: str
    log_evidence: float
    """Summed over subjects."""
    posterior: float
    """Its probability, if all subjects share one model."""
    alpha: float
    frequency: float
    """The share of subjects that it is expected to hold for."""
    exceedance: float
    """The probability that it is the most frequent."""
    protected_exceedance: float
    """The same, allowing that all may be equally frequent."""
    omnibus_risk: float
    """The probability that all are equally frequent."""


def select(log_evidence: ArrayLike, models: Sequence[str]) -> list[Standing]:
    """Each model's standing, from a `(subject, model)` table. All are equally likely at first."""
    table = _checked(log_evidence, models)
    return _standings(table, table.sum(axis=0), models)


def select_families(
    log_evidence: ArrayLike, models: Sequence[str], family_of: Mapping[str, str]
) -> list[Standing]:
    """The same for families. One's evidence is its members' mean, so its size gains it nothing."""
    table, own = _checked(log_evidence, models), np.array([family_of[name] for name in models])
    families = list(dict.fromkeys(own.tolist()))

    def means(values: Array) -> Array:
        shares = [(own == name) / (own == name).sum() for name in families]
        return np.stack([special.logsumexp(values, axis=-1, b=at) for at in shares], axis=-1)

    return _standings(_checked(means(table), families), means(table.sum(axis=0)), families)


def _checked(log_evidence: ArrayLike, names: Sequence[str]) -> Array:
    columns: Any = getattr(
        log_evidence, "columns", getattr(log_evidence, "coords", {}).get("model")
    )
    if columns is not None and {*names} <= {*np.asarray(columns).tolist()}:
        labelled: Any = log_evidence
        is_frame = hasattr(labelled, "columns")
        log_evidence = (
            labelled[[*names]] if is_frame else labelled.sel(model=[*names]).transpose(..., "model")
        )
    table = np.array(log_evidence, np.float64, ndmin=2)
    if table.ndim != 2 or table.shape[1] != len(names) or not np.isfinite(table).all():
        raise HeschlError(
            "Log evidences must be finite, with a row a subject and a column a model."
        )
    if len(names) < 2:
        raise HeschlError("A selection needs at least two models, or two families.")
    return table


def _standings(table: Array, totals: Array, names: Sequence[str]) -> list[Standing]:
    relative = table - table.max(axis=1, keepdims=True)
    alpha, shares = _dirichlet(relative)
    exceedance, risk = _exceedance(alpha), _omnibus_risk(relative, alpha, shares)
    posterior = special.softmax(totals)
    return [
        Standing(
            model=name,
            log_evidence=totals[at],
            posterior=posterior[at],
            alpha=alpha[at],
            frequency=alpha[at] / alpha.sum(),
            exceedance=exceedance[at],
            protected_exceedance=(1 - risk) * exceedance[at] + risk / len(names),
            omnibus_risk=risk,
        )
        for at, name in enumerate(names)
    ]


def _dirichlet(table: Array) -> tuple[Array, Array]:
    """The posterior over the models' frequencies, and each subject's over the models."""
    alpha = np.ones(table.shape[1])
    while True:
        shares = special.softmax(table + special.digamma(alpha), axis=1)
        alpha, before = 1 + shares.sum(axis=0), alpha
        if np.linalg.norm(alpha - before) < _SETTLED:
            return alpha, shares


def _exceedance(alpha: Array) -> Array:
    """The chance that each of these gamma variables is the largest. SPM samples instead."""
    low, high = (
        special.gammaincinv(alpha.max(), _NEGLIGIBLE),
        special.gammainccinv(alpha.max(), _NEGLIGIBLE),
    )
    nodes, weights = special.roots_legendre(_NODES)
    x = (low + (high - low) * (nodes + 1) / 2)[:, None]
    log_below = np.log(special.gammainc(alpha, x))
    log_density = (alpha - 1) * np.log(x) - x - special.gammaln(alpha)
    chances = weights @ np.exp(log_density + log_below.sum(axis=1, keepdims=True) - log_below)
    return np.asarray(chances / chances.sum())


def _omnibus_risk(table: Array, alpha: Array, shares: Array) -> float:
    log_frequency = special.digamma(alpha) - special.digamma(alpha.sum())
    if_equal = special.logsumexp(table, axis=1, b=1 / len(alpha)).sum()
    if_not = (
        (shares * (table + log_frequency) + special.entr(shares)).sum()
        + special.gammaln(len(alpha))
        - special.gammaln(alpha.sum())
        + (special.gammaln(alpha) - (alpha - 1) * log_frequency).sum()
    )
    return float(special.expit(if_equal - if_not))
