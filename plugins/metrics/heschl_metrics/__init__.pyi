from .evidence.bayes_factor import log_bayes_factor
from .protocol import score_responses
from .ridge.lagged import LaggedRidge
from .ridge.solver import ridge_predict

__all__ = ["LaggedRidge", "log_bayes_factor", "ridge_predict", "score_responses"]
