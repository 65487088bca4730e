"""Importing this loads the core, so the modules find it by its soname."""

import ctypes
from pathlib import Path

_library = ctypes.CDLL(str(Path(__file__).with_name("libtally_core.so")))


def set_weight(value: int) -> None:
    if error := _library.set_weight(value):
        raise RuntimeError(f"CUDA error {error}")
