CUDASEP_RUNTIME  ?= shared
CUDASEP_PLUGINS  := twice square
CUDASEP_PROGRAMS := host

twice_SOURCES  := twice.cu common.cu
square_SOURCES := square.cu common.cu
# A plugin exports its entry point, which plugin.h marks, and nothing else.
twice_VISIBILITY  := hidden
square_VISIBILITY := hidden

host_SOURCES  := host.cpp
# A plugin in _USES is built first and checked with the program, but not linked.
host_USES     := twice square
host_CPPFLAGS := -DONE_RUNTIME=$(if $(filter shared,$(CUDASEP_RUNTIME)),true,false)
host_LDLIBS   := -ldl

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(host_OUTPUT) $(twice_OUTPUT) $(square_OUTPUT)
