from .clicks import misplaced_clicks
from .onnx_graph import OnnxGraph
from .pooling import FrameModel, Pooler
from .weights import count_parameters, shuffled_copy

__all__ = [
    "FrameModel",
    "OnnxGraph",
    "Pooler",
    "count_parameters",
    "misplaced_clicks",
    "shuffled_copy",
]
