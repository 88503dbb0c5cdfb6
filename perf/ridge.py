"""`ridge_predict` beside himalaya and scikit-learn: 83 sounds, 768 features, 30,000 targets."""

import warnings

import numpy as np
from himalaya.backend import set_backend
from himalaya.kernel_ridge import KernelRidgeCV

from heschl_metrics import ridge_predict
from heschl_metrics.spectrum import PENALTIES
from perf.measuring import Report, best_times
from tests.support import plain_ridge

TRAIN, TEST, FEATURES, TARGETS = 83, 82, 768, 30_000


def measure(report: Report, dtype: str) -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(TRAIN + TEST, FEATURES)) / np.arange(1, FEATURES + 1) ** 0.8
    y = x[:TRAIN] @ rng.normal(size=(FEATURES, TARGETS)) + rng.normal(size=(TRAIN, TARGETS))
    x_train, x_test, y = (at.astype(dtype) for at in (x[:TRAIN], x[TRAIN:], y))

    def ours() -> np.ndarray:
        return ridge_predict(x_train, y, x_test, device="cpu")

    def scikit_learn() -> np.ndarray:
        return plain_ridge.fit(x_train, y).predict(x_test)

    def himalaya(backend: str) -> np.ndarray:
        """It has no leave-one-out shortcut, so it chooses penalties by its default five folds."""
        set_backend(backend)
        model = KernelRidgeCV(PENALTIES * x_train.var(axis=0, ddof=1).sum(), fit_intercept=True)
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(model.fit(x_train, y).predict(x_test))

    predictions = ours()
    for name, theirs, least in [
        ("scikit-learn", scikit_learn(), 0.9999),
        ("himalaya", himalaya("torch"), 0.95),
    ]:
        agreement = np.corrcoef(predictions.ravel(), theirs.ravel())[0, 1]
        report.at_least(f"{dtype}: correlation with {name}'s predictions", agreement, least)
    own, plain, *backends = best_times(
        ours, scikit_learn, lambda: himalaya("numpy"), lambda: himalaya("torch"), rounds=5
    )
    report.at_least(
        f"{dtype}: times as fast as himalaya's faster backend",
        min(backends) / own,
        5,
        f"{own:.3f} s",
    )
    report.at_least(f"{dtype}: times as fast as scikit-learn", plain / own, 20)


def main() -> None:
    report = Report()
    for dtype in ("float64", "float32"):  # the peers compute in the precision that they are given
        measure(report, dtype)
    report.finish()


if __name__ == "__main__":
    main()
