#!/usr/bin/env python3
"""Calls both extensions in one process. RTLD_GLOBAL is how extensions come to see each other's symbols."""

import ctypes

import torch

for library in ("./liba.so", "./libb.so"):
    ctypes.CDLL(library, mode=ctypes.RTLD_GLOBAL)
if torch.cuda.is_available():
    assert torch.ones(3, device="cuda").sum().item() == 3  # PyTorch's own kernels run beside ours
print(torch.ops.a.run(), torch.ops.b.run(), torch.ops.a.run())
