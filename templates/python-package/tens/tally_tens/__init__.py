import tally_core  # noqa: F401 (it loads the library that the kernels need)

from .kernels import add, add_into

__all__ = ["add", "add_into"]
