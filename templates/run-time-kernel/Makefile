PYTHON ?= python3

CUDASEP_SHARED := histogram

histogram_SOURCES  := histogram.cu
histogram_LINKABLE := 1

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(PYTHON) main.py $(histogram_OUTPUT)
