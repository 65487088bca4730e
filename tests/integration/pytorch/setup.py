"""Two extensions over common device code. Knows nothing of cudasep."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="two_extensions",
    ext_modules=[
        CUDAExtension(
            f"lib{name}",
            ["common.cu", f"{name}.cu", "operator.cpp"],
            dlink=True,
            extra_compile_args={"cxx": [f"-DLIBRARY={name}", f"-DRUN=run_{name}"], "nvcc": ["-rdc=true"]},
        )
        for name in ("a", "b")
    ],
    cmdclass={"build_ext": BuildExtension.with_options(no_python_abi_suffix=True)},
)
