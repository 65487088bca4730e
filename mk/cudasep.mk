# cudasep.mk builds CUDA libraries and programs so that each library has its own device link.
# Describe the targets first, then include this file. docs/cudasep-mk.md lists every variable.
#
#   CUDASEP_SHARED   := a b
#   CUDASEP_PROGRAMS := main
#   a_SOURCES    := a.cu common.cu
#   b_SOURCES    := b.cu common.cu
#   main_SOURCES := main.cpp
#   main_USES    := a b
#   include $(shell cudasep --makefile)
#
# The program cudasep decides what to build and how (src/make). Every internal name here starts with "cudasep.".

ifneq ($(filter 3.% 4.0 4.0.% 4.1 4.1.%,$(MAKE_VERSION)),)
$(error cudasep.mk needs GNU Make 4.2 or later, and this is $(MAKE_VERSION))
endif
ifdef cudasep.self
$(error cudasep.mk is included twice: include it once, after the last target is described)
endif

cudasep.space := $(subst ,, )
# $(call cudasep.escape_spaces,PATH): PATH as one word of a rule, an include or a wildcard.
cudasep.escape_spaces = $(subst $(cudasep.space),\ ,$1)
# $(call cudasep.exists,PATH): PATH, if there is such a file.
cudasep.exists = $(if $(wildcard $(call cudasep.escape_spaces,$1)),$1)
# $(call cudasep.last_file,WORDS): the shortest tail of WORDS that names a file, since a path may hold spaces.
cudasep.last_file = $(if $1,$(or $(call cudasep.exists,$(strip $(lastword $1) $2)), \
  $(call cudasep.last_file,$(wordlist 2,$(words $1),first $1),$(lastword $1) $2)))

cudasep.self := $(call cudasep.last_file,$(strip $(MAKEFILE_LIST)))
cudasep.home := $(subst /cudasep.mk|,,$(if $(findstring /,$(cudasep.self)),,./)$(cudasep.self)|)

# A rule for a generated file, written above the include, must not become what a plain `make` builds.
ifneq ($(if $(.DEFAULT_GOAL),$(findstring /,$(.DEFAULT_GOAL))$(findstring .,$(.DEFAULT_GOAL)),none),)
.DEFAULT_GOAL := all
endif

cudasep.parts := $(call cudasep.escape_spaces,$(cudasep.home))/cudasep
include $(cudasep.parts)/text.mk $(cudasep.parts)/config.mk $(cudasep.parts)/step.mk
# Cleaning needs no toolkit.
ifneq ($(MAKECMDGOALS),clean)
include $(cudasep.parts)/tools.mk $(cudasep.parts)/rules.mk
endif
include $(cudasep.parts)/goals.mk
