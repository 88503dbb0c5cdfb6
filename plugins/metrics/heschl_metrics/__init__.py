"""Heschl's metrics: mathematics on arrays."""

from typing import TYPE_CHECKING

from heschl.lazy import lazy_exports

if TYPE_CHECKING:
    from heschl_metrics.evidence import log_bayes_factor
    from heschl_metrics.responses_score import score_responses
    from heschl_metrics.ridge import ridge_predict

__all__ = ["log_bayes_factor", "ridge_predict", "score_responses"]

__getattr__ = lazy_exports(__name__, __file__)
