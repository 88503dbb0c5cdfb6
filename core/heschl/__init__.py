"""Score models of hearing against human auditory cortex and listeners' behaviour."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
