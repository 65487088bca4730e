# Configures and builds the CMake project with cudasep's module.
#   make         builds            make check   looks for faults, with no GPU
#   make run     runs, on a GPU    make clean
ARCHS ?= 80;90

# The module is found from cudasep.mk: under share/ when installed, under integrations/ in a checkout.
fragment := $(shell cudasep --makefile)
CUDASEP_MODULE ?= $(subst /include/cudasep.mk,/share/cudasep/cudasep.cmake,$(subst \
  /mk/cudasep.mk,/integrations/cudasep.cmake,$(or $(fragment),$(error put cudasep on PATH or set CUDASEP_MODULE))))

.PHONY: all check run clean
all:
	cmake -S . -B build -DCMAKE_CUDA_ARCHITECTURES='$(ARCHS)' -DCMAKE_PROJECT_INCLUDE="$(CUDASEP_MODULE)"
	+cmake --build build

check: all
	cudasep check build/main

run: all
	build/main

clean:
	rm -rf build
