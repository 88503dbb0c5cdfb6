"""The `ridge-r2` protocol, written slowly and separately on scikit-learn and numpy."""

import itertools

import numpy as np
from scipy import stats
from sklearn.linear_model import RidgeCV


def fit(x, y):
    """A RidgeCV whose `best_score_` is minus each target's least leave-one-out error."""
    penalties = np.logspace(-5, 5, 21) * x.var(axis=0, ddof=1).sum()
    return RidgeCV(penalties, alpha_per_target=True).fit(x, y)


def correlation(a, b, weights=None):
    covariance = np.cov(a, b, aweights=weights)
    return covariance[0, 1] / np.sqrt(covariance[0, 0] * covariance[1, 1])


def reliability(repetitions, sounds):
    r = max(0, np.median([correlation(a, b) for a, b in itertools.combinations(repetitions, 2)]))
    floor = stats.beta(sounds / 2 - 1, sounds / 2 - 1, loc=-1, scale=2).isf(0.05)
    return max(floor, len(repetitions) * r / (1 + (len(repetitions) - 1) * r))


def are_reliable(responses):
    """For `(sound, target, repetition)` responses."""
    odd, even = (responses[..., first::2].mean(axis=2) for first in (0, 1))
    p = stats.pearsonr(odd, even, alternative="greater").pvalue
    return stats.false_discovery_control(p) <= 0.01


def target_scores(layers, responses, counts=None):
    """For `(sound, target, repetition)` responses, with the sounds weighted by `counts`."""
    sounds, targets, repetitions = responses.shape
    rng, mean, by_split = np.random.default_rng(0), responses.mean(axis=2), []
    for _ in range(10):
        train, test = np.split(rng.permutation(sounds), [(sounds + 1) // 2])
        fits = [fit(x[train], mean[train]) for x in layers]
        predictions = [fit.predict(x[test]) for fit, x in zip(fits, layers, strict=True)]
        scores = []
        for target, layer in enumerate(np.argmax([fit.best_score_ for fit in fits], axis=0)):
            x, y = layers[layer], responses[:, target]
            weights = None if counts is None else counts[test]
            r = correlation(predictions[layer][:, target], mean[test, target], weights)
            score = max(r, 0) ** 2
            if repetitions > 1:
                separate = fit(x[train], y[train]).predict(x[test])
                score = min(
                    1, score / reliability(y[test].T, sounds) / reliability(separate.T, sounds)
                )
            scores.append(score)
        by_split.append(scores)
    assert np.shape(by_split) == (10, targets)
    return np.median(by_split, axis=0)
