CUDASEP_IMAGES   := tree tree-debug
CUDASEP_PROGRAMS := loader

tree_SOURCES := parent.cu child.cu

# The same sources again, for cuda-gdb.
tree-debug_SOURCES   := $(tree_SOURCES)
tree-debug_NVCCFLAGS := -G

# The loader opens the driver when it runs, and links neither that nor the runtime.
loader_SOURCES := loader.c
loader_LDLIBS  := -ldl

# An installed cudasep, or a copy of its source: make CUDASEP_MK=third_party/cudasep/mk/cudasep.mk
CUDASEP_MK ?= $(subst $(subst ,, ),\ ,$(shell cudasep --makefile))
include $(or $(CUDASEP_MK),$(error put cudasep on PATH or set CUDASEP_MK))

.PHONY: run
run: all
	$(loader_OUTPUT) $(tree_OUTPUT)
	$(loader_OUTPUT) $(tree-debug_OUTPUT)
