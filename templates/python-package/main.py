"""Imports the second module after the first has launched."""

import importlib
import importlib.util
import sys

if importlib.util.find_spec("torch"):
    print("PyTorch sums", importlib.import_module("torch").ones(3, device="cuda").sum().item())

ones = importlib.import_module("tally_ones")
counts = [ones.add()]
tens = importlib.import_module("tally_tens")
counts += [tens.add(), ones.add()]
importlib.import_module("tally_core").set_weight(2)
counts += [tens.add(), ones.add()]

is_right = counts == [1, 11, 12, 32, 34]
print("counts", *counts, "ok" if is_right else "wrong")
sys.exit(not is_right)
