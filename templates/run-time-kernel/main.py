"""Compiles a kernel with CuPy, links it with the library's device functions, and reads the library's state."""

import ctypes
import sys

import cupy

SOURCE = """
extern "C" __device__ void record(float value);
extern "C" __global__ void record_squares() { record(threadIdx.x * threadIdx.x); }
"""


def link_with(library: ctypes.CDLL, source: str) -> cupy.cuda.function.Module:
    cupy.cuda.Device().synchronize()  # makes the context, whose addresses the library's PTX will have
    library.cudasep_ptx.restype = ctypes.c_char_p
    functions = library.cudasep_ptx()
    if functions is None:
        sys.exit(1)  # it has printed why
    nvrtc, linker = cupy.cuda.nvrtc, cupy.cuda.function.LinkState()
    program = nvrtc.createProgram(source, "kernel.cu", [], [])
    nvrtc.compileProgram(program, ["-rdc=true", f"-arch=compute_{cupy.cuda.Device().compute_capability}"])
    linker.add_ptr_data(nvrtc.getPTX(program), "kernel.ptx")
    linker.add_ptr_data(functions, "library.ptx")
    module = cupy.cuda.function.Module()
    module.load(linker.complete())
    return module


def main() -> int:
    library = ctypes.CDLL(sys.argv[1])
    kernel = link_with(library, SOURCE).get_function("record_squares")
    library.set_bin_width(ctypes.c_float(20))
    kernel((1,), (10,), ())
    bins = (ctypes.c_int * 4)()
    library.read_bins(bins)
    is_right = list(bins) == [5, 2, 1, 2]
    print("bins", *bins, "ok" if is_right else "wrong")
    return not is_right


sys.exit(main())
