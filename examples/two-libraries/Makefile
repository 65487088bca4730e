# `make`, then run build/bin/main.
CUDASEP_SHARED   := a b
CUDASEP_PROGRAMS := main

a_SOURCES    := a.cu common.cu
b_SOURCES    := b.cu common.cu
main_SOURCES := main.cpp
main_USES    := a b

# With cudasep installed: include $(shell cudasep --makefile)
include ../../mk/cudasep.mk
