"""`ridge_predict` beside its peers: 83 training sounds, 30,000 targets, and two widths."""

import warnings

import numpy as np
import torch
from himalaya.backend import set_backend
from himalaya.kernel_ridge import KernelRidgeCV

from heschl.compute.matmul import matrix_product
from heschl_metrics import ridge_predict
from heschl_metrics.ridge.spectrum import PENALTIES
from perf.measuring import Report, best_times
from tests.support import plain_ridge

TRAIN, TEST, TARGETS = 83, 82, 30_000
_LOOP_SAMPLE = 50


def product_limit() -> float:
    """Operations a second in a large float32 product, by the best of three libraries."""
    a, b = torch.randn(2, 2048, 2048)
    calls = (lambda: a @ b, lambda: matrix_product(a, b), lambda: a.numpy() @ b.numpy())
    return 2 * 2048**3 / min(min(best_times(call, rounds=6)) for call in calls)


def measure(report: Report, features: int) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(TRAIN + TEST, features)) / np.arange(1, features + 1) ** 0.8
    y = x[:TRAIN, :768] @ rng.normal(size=(768, TARGETS)) + rng.normal(size=(TRAIN, TARGETS))
    x_train, x_test = x[:TRAIN], x[TRAIN:]

    def ours() -> np.ndarray:
        return ridge_predict(x_train, y, x_test, device="cpu")

    def scikit_learn() -> np.ndarray:
        return plain_ridge.fit(x_train, y).predict(x_test)

    def loop() -> np.ndarray:
        fits = (plain_ridge.fit(x_train, y[:, [voxel]]) for voxel in range(_LOOP_SAMPLE))
        return np.column_stack([fit.predict(x_test) for fit in fits])

    def himalaya(backend: str) -> np.ndarray:
        """It has no leave-one-out shortcut, so it chooses penalties by its default five folds."""
        set_backend(backend)
        model = KernelRidgeCV(PENALTIES * x_train.var(axis=0, ddof=1).sum(), fit_intercept=True)
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(model.fit(x_train, y).predict(x_test))

    predictions = ours()
    report.require_agreement("scikit-learn", predictions, scikit_learn(), 0.9999)
    report.require_agreement("the loop", predictions[:, :_LOOP_SAMPLE], loop(), 0.9999)
    report.require_agreement("himalaya", predictions, himalaya("torch"), 0.95)
    peers = (scikit_learn, loop, lambda: himalaya("numpy"), lambda: himalaya("torch"))
    rounds = [[*best_times(*peers, rounds=1), *best_times(ours, rounds=5)] for _ in range(3)]
    plain, sample, *backends, own = np.min(rounds, axis=0)
    what, rate = f"Ridge, {features:,} features: times as fast as", product_limit()
    report.at_least(f"{what} himalaya's faster backend", min(backends) / own, 10, f"{own:.3f} s")
    report.at_least(f"{what} scikit-learn's `RidgeCV`", plain / own, 50)
    report.at_least(f"{what} a loop over voxels", sample * TARGETS / _LOOP_SAMPLE / own, 2_000)
    # The Gram matrix; then the rotation, every penalty's residuals, and the prediction.
    operations = (
        2 * TRAIN * ((TRAIN + TEST) * features + TARGETS * (TRAIN * (1 + len(PENALTIES)) + TEST))
    )
    context = f"the limit is {rate / 1e9:.0f} GFLOP/s"
    report.under(
        f"Ridge, {features:,} features: times its products at the limit",
        own * rate / operations,
        1.5,
        context,
    )


if __name__ == "__main__":
    with Report() as report:
        for width in (768, 8_160):
            measure(report, width)
