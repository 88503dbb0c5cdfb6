from .pooling import FrameModel, Pooler
from .weights import count_parameters, shuffled_copy

__all__ = ["FrameModel", "Pooler", "count_parameters", "shuffled_copy"]
