"""Players, solvers, training and evaluation for the games of `dungeon_envs`. Each command is also a function here.

Names are imported on first use, so that `dungeon --help` starts without Numba, and evaluation works without torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)  # the names are in __init__.pyi
