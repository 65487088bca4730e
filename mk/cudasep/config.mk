# Reads the project's variables, once, and fills in their defaults.

# For `make -R`.
CC  ?= cc
CXX ?= g++
AR  ?= ar

CUDASEP_BUILD   ?= build
CUDASEP_RUNTIME ?= shared
CUDASEP_LINKER  ?= $(CXX)
CUDASEP_PTX     ?= 1
CUDASEP_LIBDIR  ?= lib
PREFIX          ?= /usr/local

cudasep.kinds := SHARED STATIC PLUGINS PROGRAMS IMAGES GROUPS
cudasep.flag_variables := CPPFLAGS CFLAGS CXXFLAGS NVCCFLAGS LDFLAGS LDLIBS
cudasep.file_lists := SOURCES USES WHOLE INCLUDES DEPENDS HEADERS
cudasep.target_variables := $(cudasep.file_lists) $(cudasep.flag_variables) MEMBERS RUNTIME ROLE SYMBOL_PREFIX SEALED \
  VISIBILITY EXPORTS VERSION SOVERSION ARCHS FORMAT LINKER INSTALL FILENAME RDC LANGUAGE PRIVATE_DATA

cudasep.source_patterns := %.cu %.c %.cc %.cpp %.cxx %.c++ %.C
cudasep.header_patterns := %.h %.hh %.hpp %.hxx %.cuh %.inc %.inl
# $(call cudasep.shared_files,WORDS) and $(call cudasep.library_files,WORDS): the prebuilt libraries among WORDS.
cudasep.shared_files = \
  $(strip $(foreach cudasep.file,$1,$(if $(findstring .so.,$(notdir $(cudasep.file)).),$(cudasep.file))))
cudasep.library_files = $(filter %.a $(if $(findstring .so,$1),$(call cudasep.shared_files,$1)),$1)

# $(call cudasep.setting,VARIABLE): a target called CUDA must not pick up the environment's CUDA_VERSION.
cudasep.setting = $(if $(filter undefined environment%,$(firstword $(origin $1))),,$(if $(strip $($1)),$($1)))

# $(call cudasep.switch,VARIABLE,VALUE): "yes" or nothing.
cudasep.on := 1 yes Yes YES y Y on On ON true True TRUE
cudasep.off := 0 no No NO n N off Off OFF false False FALSE
cudasep.switch = $(if $(filter-out $(cudasep.on) $(cudasep.off),$2)$(word 2,$2), \
  $(call cudasep.fail,$1,'$2' is neither 1 nor 0),$(if $(filter $(cudasep.on),$2),yes))

# $(call cudasep.relative,PATHS): without the project's own folder, whose name may hold spaces.
cudasep.relative = $(strip $(subst $(cudasep.space)$(CURDIR)/, ,$(subst $(cudasep.space)$(CURDIR) , . , $1 )))

# $(call cudasep.normal,PATH): one spelling for a file in the project's folder, whichever way it was written.
cudasep.normal = $(if $(findstring |$(CURDIR)/,|$(abspath $1)),$(subst |$(CURDIR)/,,|$(abspath $1)),$1)
# $(call cudasep.identity,PATH): one word that is the same for every spelling of any path.
cudasep.identity = $(subst $(cudasep.space),?,$(subst :,?,$(abspath $1)))

cudasep.debug    := $(call cudasep.switch,CUDASEP_DEBUG,$(CUDASEP_DEBUG))
cudasep.lineinfo := $(call cudasep.switch,CUDASEP_LINEINFO,$(CUDASEP_LINEINFO))
cudasep.lto      := $(call cudasep.switch,CUDASEP_LTO,$(CUDASEP_LTO))
cudasep.compress := $(call cudasep.switch,CUDASEP_COMPRESS,$(CUDASEP_COMPRESS))
cudasep.ptx      := $(call cudasep.switch,CUDASEP_PTX,$(CUDASEP_PTX))
cudasep.incremental := $(if $(call cudasep.switch,CUDASEP_INCREMENTAL,$(CUDASEP_INCREMENTAL)),--cudasep-incremental)
cudasep.verbose  := $(filter-out 0,$(V))

# The build folder with its final slash, or nothing for the project's own folder: Make drops a leading "./".
cudasep.out := $(patsubst ./%,%,$(call cudasep.normal,$(patsubst %/,%,$(call cudasep.relative,$(CUDASEP_BUILD))))/)

$(foreach cudasep.name,$(cudasep.kinds),$(call cudasep.set,cudasep.$(cudasep.name),$(sort $(CUDASEP_$(cudasep.name)))))
$(foreach cudasep.name,$(cudasep.flag_variables), \
  $(call cudasep.set,cudasep.$(cudasep.name),$(call cudasep.protect,$($(cudasep.name)))))
cudasep.targets := $(strip $(foreach cudasep.name,$(cudasep.kinds),$(cudasep.$(cudasep.name))))

# $(call cudasep.read,VARIABLE,TARGET): copies TARGET_VARIABLE to cudasep.VARIABLE.TARGET, if it is set.
cudasep.read = $(if $(value $2_$1), \
  $(call cudasep.set,cudasep.$1.$2,$(call cudasep.tidy,$1,$(call cudasep.setting,$2_$1))))
cudasep.tidy = $(if $(filter $(cudasep.flag_variables),$1),$(call cudasep.protect,$2),$(call cudasep.relative,$2))

define cudasep.read_target
$(call cudasep.map,cudasep.read,$(cudasep.target_variables),$1)
cudasep.sealed.$1 := $(call cudasep.switch,$1_SEALED,$(cudasep.SEALED.$1))
cudasep.runtime.$1 := $(or $(cudasep.RUNTIME.$1),$(strip $(CUDASEP_RUNTIME)))
cudasep.role.$1 := $(or $(cudasep.ROLE.$1),$(strip $(CUDASEP_ROLE)))
cudasep.joined.$1 := $(filter joined,$(cudasep.role.$1))
cudasep.hidden.$1 := $(filter hidden,$(cudasep.VISIBILITY.$1))
endef
$(call cudasep.each,cudasep.read_target,$(cudasep.targets))

cudasep.note_kind = $(call cudasep.add,cudasep.kind.$1,$2)
$(foreach cudasep.name,$(cudasep.kinds), \
  $(call cudasep.map,cudasep.note_kind,$(cudasep.$(cudasep.name)),$(cudasep.name)))
