CUDASEP_STATIC   := polynomial
CUDASEP_SHARED   := values slopes
CUDASEP_PROGRAMS := demo

# The common device code. Its include folder reaches everything that uses it.
polynomial_SOURCES  := src/polynomial.cu
polynomial_INCLUDES := include
polynomial_INSTALL  := 0

values_SOURCES := src/values.cu
values_USES    := polynomial
values_HEADERS := include/curves.h
values_VERSION := 1.0.0

slopes_SOURCES := src/slopes.cu
slopes_USES    := polynomial
slopes_VERSION := 1.0.0

demo_SOURCES := src/main.cpp
demo_USES    := values slopes

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(demo_OUTPUT)
