from . import store
from .candidate import Candidate
from .checking import check_model
from .context import RunContext
from .editions import Editions, edition_of, named_apart
from .models import ModelLike, as_candidate
from .run import Run, score_by_name
from .workspace import Workspace

__all__ = [
    "Candidate",
    "Editions",
    "ModelLike",
    "Run",
    "RunContext",
    "Workspace",
    "as_candidate",
    "check_model",
    "edition_of",
    "named_apart",
    "score_by_name",
    "store",
]
