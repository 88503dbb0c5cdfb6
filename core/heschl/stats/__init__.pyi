from .comparison import Ruling, require_comparable
from .selection import Selection
from .significance import grade_of, rank_ranges

__all__ = ["Ruling", "Selection", "grade_of", "rank_ranges", "require_comparable"]
