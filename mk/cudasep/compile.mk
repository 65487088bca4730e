# Sources to objects. An object lies in the folder of the first target that asks for it, and later
# targets that list the same source with the same flags take that object. It records:
#   objects.TARGET    its objects, prebuilt ones too
#   modules.TARGET    those that may hold relocatable device code, each of which has module.OBJECT set
#   source.OBJECT     where it came from; identity.OBJECT is the same however the path was written
#   listers.IDENTITY  the targets that list that source

# With no known suffix, Make would try every built-in rule on each of these files.
.SUFFIXES: .cu .cuh .hpp .hh .hxx .cxx .inl .tcc

# $(call cudasep.object_name,SOURCE): a path that stays inside the target's folder.
cudasep.object_name = $(subst ../,__/,$(patsubst /%,_/%,$(call cudasep.normal,$1))).o

# $(call cudasep.random_seed,OUTPUT): without it and -objtemp, nvcc's process id gets into the output.
# cudasep-cc adds both for relocatable objects.
cudasep.random_seed = $(if $(cudasep.has_random_seed),-frandom-seed=$(patsubst $(cudasep.out)%,%,$1))

# $(call cudasep.nvcc_command,OBJECT,FLAGS)
cudasep.nvcc_command = $(CUDASEP_CC) $2 $(if $(cudasep.module.$1),,-objtemp $(call cudasep.random_seed,$1))

# $(call cudasep.compile_step,LANGUAGE,OBJECT,SOURCE,TARGET,FLAGS)
cudasep.compile_step = $(call cudasep.step,$1,$2, \
  $3 $(if $(filter NVCC,$1),$(CUDASEP_TOOLS)) | $(cudasep.generated.$4), \
  $(if $(filter NVCC,$1),$(call cudasep.nvcc_command,$2,$5),$5) $(call cudasep.depfile_flags,$2) -o $2)

# $(call cudasep.source_object,SOURCE,TARGET,IDENTITY)
# A variable's name can hold any text, which makes it a key; $(value) does not take ":" in it for a substitution.
cudasep.source_object = $(eval $(value cudasep.object_rules))$(cudasep.result)
define cudasep.object_rules
cudasep.own := $(if $(cudasep.has_settings.$3),$1)
cudasep.compiler := $(call cudasep.language,$2,$(cudasep.own),$(suffix $1))
cudasep.options := $(strip \
  $(if $(cudasep.own),$(call cudasep.flags.$(cudasep.compiler),$2,$1),$(cudasep.usual.$(cudasep.compiler))))
cudasep.key := cudasep.object.$3 $(cudasep.options)
cudasep.result := $(value $(cudasep.key))
ifeq ($(cudasep.result),)
cudasep.result := $(cudasep.out)obj/$2/$(call cudasep.object_name,$1)
$(cudasep.key) := $(cudasep.result)
cudasep.source.$(cudasep.result) := $1
cudasep.identity.$(cudasep.result) := $3
cudasep.flags_of.$(cudasep.result) := $(cudasep.options)
cudasep.module.$(cudasep.result) := $(filter -dc,$(firstword $(cudasep.options)))
$(call cudasep.compile_step,$(cudasep.compiler),$(cudasep.result),$1,$2,$(cudasep.options))
else
$(cudasep.result): | $(cudasep.generated.$2)
endif
endef

# $(call cudasep.prebuilt_object,OBJECT,IDENTITY)
cudasep.prebuilt_object = $1 $(call cudasep.set,cudasep.source.$1,$1) $(call cudasep.set,cudasep.identity.$1,$2) \
  $(call cudasep.set,cudasep.module.$1,perhaps)

# $(call cudasep.object,FILE,TARGET): its object, or nothing if TARGET has listed FILE before.
cudasep.object = $(call cudasep.first_listing,$1,$2,$(call cudasep.identity,$1))
cudasep.first_listing = $(if $(filter $2,$(lastword $(cudasep.listers.$3))),,$(call cudasep.add,cudasep.listers.$3,$2) \
  $(if $(filter %.o,$1),$(call cudasep.prebuilt_object,$(call cudasep.normal,$1),$3), \
  $(call cudasep.source_object,$1,$2,$3)))

define cudasep.note_generated
cudasep.needs.$1 := $(cudasep.DEPENDS.$1) $(filter $(cudasep.header_patterns),$(cudasep.SOURCES.$1))
endef

define cudasep.compile_target
cudasep.includes := $(call cudasep.gather,INCLUDES,$(cudasep.with_libraries.$1))
cudasep.include_flags.$1 := $(addprefix -I,$(call cudasep.unique,$(cudasep.includes)))
cudasep.generated.$1 := $(sort $(call cudasep.gather,needs,$(cudasep.with_libraries.$1)))
ifneq ($(cudasep.FORMAT.$1),ptx)
cudasep.usual.CC := $(call cudasep.flags.CC,$1)
cudasep.usual.CXX := $(call cudasep.flags.CXX,$1)
cudasep.usual.NVCC := $(call cudasep.flags.NVCC,$1)
cudasep.objects.$1 := \
  $(call cudasep.map,cudasep.object,$(filter %.o $(cudasep.source_patterns),$(cudasep.SOURCES.$1)),$1)
cudasep.modules.$1 := $(call cudasep.having,module,$(cudasep.objects.$1))
endif
endef

$(call cudasep.each,cudasep.note_generated,$(cudasep.targets))
$(call cudasep.each,cudasep.compile_target,$(cudasep.targets))
