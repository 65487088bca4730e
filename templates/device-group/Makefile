CUDASEP_SHARED   := ledger shapes survey
CUDASEP_GROUPS   := geometry
CUDASEP_PROGRAMS := demo

# One device link for the three. It lies in libgeometry.so, which loads with any of them.
geometry_MEMBERS := ledger shapes survey

ledger_SOURCES := ledger.cu
shapes_SOURCES := shapes.cu
shapes_USES    := ledger
survey_SOURCES := survey.cu
survey_USES    := ledger

demo_SOURCES := main.cpp
demo_USES    := geometry

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(demo_OUTPUT)
