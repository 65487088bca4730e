"""The two extensions of setup.py, built by load()."""

from torch.utils.cpp_extension import load

for name in ("a", "b"):
    load(
        f"lib{name}",
        ["common.cu", f"{name}.cu", "operator.cpp"],
        extra_cflags=[f"-DLIBRARY={name}", f"-DRUN=run_{name}"],
        extra_cuda_cflags=["-rdc=true"],
        is_python_module=False,
    )
