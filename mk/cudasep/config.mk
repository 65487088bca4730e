# The project's variables, their defaults, and the names of the outputs.

# For `make -R`.
CC  ?= cc
CXX ?= g++
AR  ?= ar

CUDASEP_BUILD   ?= build
CUDASEP_RUNTIME ?= shared
CUDASEP_LINKER  ?= $(CXX)
CUDASEP_PTX     ?= 1
CUDASEP_LIBDIR  ?= lib
# NVCC may also hold a launcher and flags, or cudasep-cc itself.
CUDASEP_NVCC    ?= $(firstword $(foreach w,$(filter-out -%,$(NVCC)),$(if $(findstring nvcc,$(notdir $w)),$w)))
PREFIX          ?= /usr/local

cudasep.kinds := SHARED STATIC PLUGINS PROGRAMS IMAGES GROUPS
cudasep.targets := $(foreach cudasep.kind,$(cudasep.kinds),$(sort $(CUDASEP_$(cudasep.kind))))

cudasep.project_variables := \
  $(addprefix CUDASEP_,$(cudasep.kinds) BUILD RUNTIME ROLE INCREMENTAL LINKER ARCHS GENCODE PTX DEBUG LINEINFO LTO COMPRESS)
cudasep.flag_variables := CPPFLAGS CFLAGS CXXFLAGS NVCCFLAGS LDFLAGS LDLIBS
cudasep.file_suffixes := CPPFLAGS CFLAGS CXXFLAGS NVCCFLAGS RDC LANGUAGE PRIVATE_DATA
cudasep.target_variables := $(foreach cudasep.name,$(cudasep.targets),$(addprefix $(cudasep.name)_,$(cudasep.file_suffixes) \
  SOURCES USES WHOLE INCLUDES DEPENDS HEADERS LDFLAGS LDLIBS MEMBERS RUNTIME ROLE SYMBOL_PREFIX SEALED VISIBILITY EXPORTS \
  VERSION SOVERSION ARCHS FORMAT LINKER INSTALL FILENAME LTO LINKABLE))

# $(call cudasep.is_set,VARIABLE): a target called CUDA must not pick up the environment's CUDA_VERSION.
cudasep.is_set = $(if $(filter undefined environment%,$(firstword $(origin $1))),,$1)
cudasep.setting = $(strip $(if $(call cudasep.is_set,$1),$($1)))

# The build folder with its final slash, or nothing for the project's own folder: Make drops a leading "./".
cudasep.out := $(strip $(subst $(cudasep.space)$(CURDIR)/, , $(strip $(CUDASEP_BUILD))/))
ifneq ($(word 2,$(cudasep.out))$(call cudasep.found,$(cudasep.special),$(cudasep.out))$(filter /,$(cudasep.out)),)
$(call cudasep.fail,CUDASEP_BUILD,'$(CUDASEP_BUILD)' must name one folder with no space and none of $(cudasep.special) \
  in its path; a relative path may do)
endif
ifneq ($(findstring |$(CURDIR)/,|$(abspath $(cudasep.out).)/),)
cudasep.out := $(subst |$(CURDIR)/,,|$(abspath $(cudasep.out).)/)
endif
cudasep.out := $(patsubst ./%,%,$(patsubst %//,%/,$(cudasep.out)))

cudasep.file_of.SHARED   = lib/lib$1.so
cudasep.file_of.GROUPS   = lib/lib$1.so
cudasep.file_of.STATIC   = lib/$(or $(call cudasep.setting,$1_FILENAME),lib$1.a)
cudasep.file_of.PLUGINS  = lib/$(or $(call cudasep.setting,$1_FILENAME),lib$1.so)
cudasep.file_of.PROGRAMS = bin/$(or $(call cudasep.setting,$1_FILENAME),$1)
cudasep.file_of.IMAGES   = lib/$(or $(call cudasep.setting,$1_FILENAME),$1.$(or $(call cudasep.setting,$1_FORMAT),fatbin))
cudasep.name_output = $(call cudasep.set,$1_OUTPUT,$(cudasep.out)$(call cudasep.file_of.$2,$1))$($1_OUTPUT)
CUDASEP_OUTPUTS := $(strip $(foreach cudasep.kind,$(cudasep.kinds), \
  $(call cudasep.map,cudasep.name_output,$(sort $(CUDASEP_$(cudasep.kind))),$(cudasep.kind))))

# A variable that is set below the include would be ignored in silence. Make remakes included files after it has read
# everything and before any goal, which is the moment to look. This one is never made; Make 4.4 would skip it if it were phony.
cudasep.remember = $(if $(value $1),$(call cudasep.set,cudasep.was.$1,$(value $1)))
cudasep.changed = $(if $(subst |$(value $1)|,,|$(cudasep.was.$1)|),$1)
$(strip $(call cudasep.map,cudasep.remember,$(cudasep.project_variables) $(cudasep.target_variables) $(cudasep.flag_variables)))

-include cudasep-late-settings
cudasep-late-settings:
	$(foreach cudasep.name,$(call cudasep.map,cudasep.changed,$(cudasep.project_variables) $(cudasep.target_variables)), \
	  $(call cudasep.fail,$(cudasep.name),is set after the include and would have no effect; move it above))
	$(foreach cudasep.name,$(call cudasep.map,cudasep.changed,$(cudasep.flag_variables)), \
	  $(warning cudasep.mk: $(cudasep.name): what is set after the include reaches only your own rules))
