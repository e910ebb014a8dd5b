"""The exemplar framework of See, Eswaran and Fauzi (2011), with its baselines."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
