# Sources to objects. An object lies in the folder of the first target that asks for it, and later
# targets that list the same source with the same flags take that object. It records:
#   objects.TARGET   its objects, prebuilt ones too
#   modules.TARGET   those that may hold relocatable device code
#   source.OBJECT    where it came from; identity.OBJECT is the same however the path was written
#   listers.IDENTITY the targets that list that source

# With no known suffix, Make would try every built-in rule on each of these files.
.SUFFIXES: .cu .cuh .hpp .hh .hxx .cxx .inl .tcc

cudasep.language_of.cu := NVCC
cudasep.language_of.c  := CC

cudasep.device_mode := $(if $(cudasep.debug),-g -G,$(if $(cudasep.lineinfo),-lineinfo))
cudasep.host_mode := $(if $(cudasep.debug),-g)

# $(call cudasep.optimized,FLAGS): nvcc warns of a second -O, so the default gives way.
cudasep.optimized = $(if $(cudasep.debug)$(filter -O% --optimize%,$1),,-O2) $1

# $(call cudasep.for_nvcc,CPPFLAGS): nvcc would split -DPAIR=1,2 at the comma.
# The backslash is doubled where the shell will take one away.
cudasep.for_nvcc = $(foreach cudasep.flag,$1,$(if $(filter -D% '-D% "-D%,$(cudasep.flag)),$(call \
  cudasep.escape_commas,$(cudasep.flag)),$(cudasep.flag)))
cudasep.escape_commas = $(if $(findstring \$(cudasep.comma),$1),$1,$(subst $(cudasep.comma),$(if \
  $(call cudasep.found,' ",$1),\,\\)$(cudasep.comma),$1))

# $(call cudasep.file_setting,SOURCE,VARIABLE)
cudasep.file_setting = $(call cudasep.setting,$(or $(cudasep.settings_name.$2.$(call cudasep.identity,$1)),$1)_$2)

# The three flag sets take TARGET and SOURCE; SOURCE is empty for a file with no settings of its own.
cudasep.flags = $(cudasep.$1) $(cudasep.$1.$2) $(if $3,$(call cudasep.protect,$(call cudasep.file_setting,$3,$1)))
cudasep.preprocessor_flags = $(cudasep.include_flags.$1) $(call cudasep.flags,CPPFLAGS,$1,$2)
cudasep.host_flags = -fPIC $(if $(cudasep.hidden.$1),-fvisibility=hidden) $(cudasep.host_mode) \
  $(call cudasep.preprocessor_flags,$1,$2) $(CUDASEP_CUDA_CPPFLAGS) $(call cudasep.optimized,$(call cudasep.flags,$3,$1,$2))
cudasep.flags.CC = $(CC) -c $(call cudasep.host_flags,$1,$2,CFLAGS)
cudasep.flags.CXX = $(CXX) -c $(call cudasep.host_flags,$1,$2,CXXFLAGS)
cudasep.flags.NVCC = $(if $(call cudasep.relocatable,$1,$2),-dc $(call cudasep.compile_archs,$1,yes), \
  -c $(call cudasep.compile_archs,$1)) $(call cudasep.cuda_flags,$1,$2)
cudasep.cuda_flags = -x cu -forward-unknown-to-host-compiler $(cudasep.host_compiler) $(cudasep.device_mode) -Xcompiler -fPIC \
  $(if $(cudasep.hidden.$1),-Xcompiler -fvisibility=hidden) $(cudasep.group_flags.$1) \
  $(call cudasep.for_nvcc,$(call cudasep.preprocessor_flags,$1,$2)) $(call cudasep.optimized,$(call cudasep.flags,NVCCFLAGS,$1,$2))

# $(call cudasep.choice,VARIABLE,TARGET,SOURCE): the file's value, else the target's. And the name to blame.
cudasep.choice = $(strip $(or $(if $3,$(call cudasep.file_setting,$3,$1)),$(cudasep.$1.$2)))
cudasep.chooser = $(if $(and $3,$(call cudasep.file_setting,$3,$1)),$3,$2)_$1
cudasep.relocatable = $(call cudasep.switch,$(call cudasep.chooser,RDC,$1,$2),$(or $(call cudasep.choice,RDC,$1,$2),1))
cudasep.as_cuda = $(call cudasep.one_of,$(call cudasep.chooser,LANGUAGE,$1,$2),$(call cudasep.choice,LANGUAGE,$1,$2),cuda host)$(filter \
  cuda,$(call cudasep.choice,LANGUAGE,$1,$2))

# $(call cudasep.language,TARGET,SOURCE,SOURCE IF IT HAS SETTINGS): NVCC, CC or CXX.
cudasep.language = $(if $(and $3$(cudasep.LANGUAGE.$1),$(call cudasep.as_cuda,$1,$3)),NVCC,$(or $(cudasep.language_of$(suffix $2)),CXX))

# The files that have settings of their own, and how each variable spells the file's path.
cudasep.file_variables := CPPFLAGS CFLAGS CXXFLAGS NVCCFLAGS RDC LANGUAGE PRIVATE_DATA
cudasep.note_settings = $(call cudasep.set,cudasep.has_settings.$(call cudasep.identity,$1),yes) \
  $(call cudasep.set,cudasep.settings_name.$2.$(call cudasep.identity,$1),$1)
cudasep.variables := $(filter $(addprefix %_,$(cudasep.file_variables)),$(.VARIABLES))
$(foreach cudasep.name,$(cudasep.file_variables),$(call cudasep.map,cudasep.note_settings, \
  $(filter $(cudasep.source_patterns),$(cudasep.variables:%_$(cudasep.name)=%)),$(cudasep.name)))

# Members of a group name each other's kernels and variables from host code, which CUDA 13 would hide.
cudasep.unhide = $(call cudasep.set,cudasep.group_flags.$1,-device-entity-has-hidden-visibility=false)
cudasep.members := $(call cudasep.gather,MEMBERS,$(cudasep.GROUPS))
$(if $(cudasep.hides_device_entities),$(call cudasep.map,cudasep.unhide,$(cudasep.members) \
  $(call cudasep.map,cudasep.device_archives,$(cudasep.members))))

# $(call cudasep.object_name,SOURCE): a path that stays inside the target's folder.
cudasep.object_name = $(subst ../,__/,$(patsubst /%,_/%,$1)).o

# cudasep-cc makes relocatable objects reproducible; for the others these flags do it.
cudasep.reproducible = -objtemp $(call cudasep.random_seed,$1)
cudasep.random_seed = $(if $(cudasep.has_random_seed),-frandom-seed=$(patsubst $(cudasep.out)%,%,$1))

# $(call cudasep.compile_step,TARGET,SOURCE,OBJECT,LANGUAGE,FLAGS)
cudasep.compile_step = $(call cudasep.step,$4,$3,$2 $(if $(filter NVCC,$4),$(CUDASEP_TOOLS)) | $(cudasep.generated.$1),$(if \
  $(filter NVCC,$4),$(CUDASEP_CC) $(if $(filter -c,$(firstword $5)),$(call cudasep.reproducible,$3)) )$5 $(call cudasep.depfile_flags,$3) -o $3)

# $(call cudasep.object,SOURCE,TARGET): its object, or nothing if TARGET has listed SOURCE before.
# A variable's name can hold any text, which makes it a key; $(value) does not take ":" in it for a substitution.
cudasep.object = $(call cudasep.apply,cudasep.object_rules,$2,$1,$(call cudasep.identity,$1))$(cudasep.result)
define cudasep.object_rules
cudasep.own := $(if $(cudasep.has_settings.$4),$3)
cudasep.compiler := $(call cudasep.language,$2,$3,$(cudasep.own))
cudasep.options := $(strip $(if $(cudasep.own),$(call cudasep.flags.$(cudasep.compiler),$2,$3),$(cudasep.usual.$(cudasep.compiler))))
cudasep.key := cudasep.object.$4 $(cudasep.options)
cudasep.result := $(value $(cudasep.key))
ifeq ($(cudasep.result),)
cudasep.result := $(cudasep.out)obj/$2/$(call cudasep.object_name,$(call cudasep.normal,$3))
$(cudasep.key) := $(cudasep.result)
cudasep.source.$(cudasep.result) := $3
cudasep.identity.$(cudasep.result) := $4
cudasep.flags_of.$(cudasep.result) := $(cudasep.options)
cudasep.module.$(cudasep.result) := $(filter -dc,$(firstword $(cudasep.options)))
$(call cudasep.compile_step,$2,$3,$(cudasep.result),$(cudasep.compiler),$(cudasep.options))
else
$(cudasep.result): | $(cudasep.generated.$2)
endif
cudasep.result := $(if $(filter $2,$(lastword $(cudasep.listers.$4))),,$(cudasep.result))
cudasep.listers.$4 := $(cudasep.listers.$4) $(if $(cudasep.result),$2)
endef

define cudasep.prebuilt_object
cudasep.source.$1 := $1
cudasep.identity.$1 := $1
cudasep.module.$1 := perhaps
endef

define cudasep.prepare_target
cudasep.needs.$1 := $(cudasep.DEPENDS.$1) $(filter $(cudasep.header_patterns),$(cudasep.SOURCES.$1))
endef

define cudasep.compile_target
cudasep.include_flags.$1 := $(addprefix -I,$(call cudasep.unique,$(call cudasep.gather,INCLUDES,$(cudasep.with_libraries.$1))))
cudasep.generated.$1 := $(sort $(call cudasep.gather,needs,$(cudasep.with_libraries.$1)))
ifneq ($(cudasep.FORMAT.$1),ptx)
$(foreach cudasep.name,CC CXX NVCC,$(call cudasep.set,cudasep.usual.$(cudasep.name),$(call cudasep.flags.$(cudasep.name),$1)))
cudasep.prebuilt := $(call cudasep.unique,$(call cudasep.map,cudasep.normal,$(filter %.o,$(cudasep.SOURCES.$1))))
$(call cudasep.each,cudasep.prebuilt_object,$(cudasep.prebuilt))
$(foreach cudasep.name,$(cudasep.prebuilt),$(call cudasep.add,cudasep.listers.$(cudasep.name),$1))
cudasep.objects.$1 := $(call cudasep.map,cudasep.object,$(filter $(cudasep.source_patterns),$(cudasep.SOURCES.$1)),$1) $(cudasep.prebuilt)
cudasep.modules.$1 := $(call cudasep.having,module,$(cudasep.objects.$1))
endif
endef

$(call cudasep.each,cudasep.prepare_target,$(cudasep.targets))
$(call cudasep.each,cudasep.compile_target,$(cudasep.targets))
