PYTHON ?= python3

CUDASEP_PLUGINS := sums peaks

# The modules keep to Python's limited API, so one build serves 3.8 and later.
python_flags := -DPy_LIMITED_API=0x03080000 \
  -I'$(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')'

sums_SOURCES    := sums.cu common.cu
sums_CPPFLAGS   := $(python_flags)
sums_FILENAME   := sums.abi3.so
sums_VISIBILITY := hidden
sums_EXPORTS    := PyInit_*

peaks_SOURCES    := peaks.cu common.cu
peaks_CPPFLAGS   := $(python_flags)
peaks_FILENAME   := peaks.abi3.so
peaks_VISIBILITY := hidden
peaks_EXPORTS    := PyInit_*

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	PYTHONPATH=$(dir $(sums_OUTPUT)) $(PYTHON) main.py
