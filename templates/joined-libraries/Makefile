# The libraries behave as their sources would in one program. Their device code is joined when they are loaded.
CUDASEP_ROLE     := joined
CUDASEP_SHARED   := field particles
CUDASEP_PROGRAMS := demo

field_SOURCES := field.cu

particles_SOURCES := particles.cu
particles_USES    := field

demo_SOURCES := main.cpp
demo_USES    := particles

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(demo_OUTPUT)
