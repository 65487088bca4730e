"""Imports the second module after the first has launched."""

import importlib
import importlib.util
import sys
from collections.abc import Callable
from types import ModuleType


def replayed(module: ModuleType) -> Callable[[], int]:
    """The module's add(), as a CUDA graph of PyTorch's. The capture is the module's first launch."""
    torch = importlib.import_module("torch")
    count, graph = torch.zeros(1, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        module.add_into(count.data_ptr(), torch.cuda.current_stream().cuda_stream)

    def add() -> int:
        graph.replay()
        return int(count.item())

    return add


has_torch = importlib.util.find_spec("torch") is not None
if has_torch:
    print("PyTorch sums", importlib.import_module("torch").ones(3, device="cuda").sum().item())

ones = importlib.import_module("tally_ones")
counts = [ones.add()]
tens = importlib.import_module("tally_tens")
add_ten = replayed(tens) if has_torch else tens.add
counts += [add_ten(), ones.add()]
importlib.import_module("tally_core").set_weight(2)
counts += [add_ten(), ones.add()]

is_right = counts == [1, 11, 12, 32, 34]
print("counts", *counts, "ok" if is_right else "wrong")
sys.exit(not is_right)
