import tally_core  # noqa: F401 (it loads the library that the kernels need)

from .kernels import add

__all__ = ["add"]
