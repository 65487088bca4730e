# Configures and builds the CMake project with cudasep's module.
#   make         builds            make check   looks for faults, with no GPU
#   make run     runs, on a GPU    make clean
ARCHS ?= 80;90

# The module lies beside cudasep.mk's folder: under share/ when installed, integrations/ in a checkout.
module = "$$(find "$$(dirname "$$(cudasep --makefile)")"/../{share/cudasep,integrations}/cudasep.cmake 2> /dev/null)"
SHELL := bash

.PHONY: all check run clean
all:
	cmake -S . -B build -DCMAKE_CUDA_ARCHITECTURES='$(ARCHS)' -DCMAKE_PROJECT_INCLUDE=$(module)
	+cmake --build build

check: all
	cudasep check build/main

run: all
	build/main

clean:
	rm -rf build
