# Which compiler a source gets, and its flags.
# Functions take TARGET and SOURCE; SOURCE is empty for a file that has no settings of its own.

# Which files have settings, and how each variable spells the file's path.
cudasep.file_variables := CPPFLAGS CFLAGS CXXFLAGS NVCCFLAGS RDC LANGUAGE PRIVATE_DATA
cudasep.note_settings = $(call cudasep.set,cudasep.has_settings.$(call cudasep.identity,$1),yes) \
  $(call cudasep.set,cudasep.spelling.$2.$(call cudasep.identity,$1),$1)
cudasep.variables := $(filter $(addprefix %_,$(cudasep.file_variables)),$(.VARIABLES))
$(foreach cudasep.name,$(cudasep.file_variables),$(call cudasep.map,cudasep.note_settings, \
  $(filter $(cudasep.source_patterns),$(cudasep.variables:%_$(cudasep.name)=%)),$(cudasep.name)))

# $(call cudasep.file_setting,SOURCE,VARIABLE)
cudasep.file_setting = $(if $1,$(call cudasep.setting,$(or $(cudasep.spelling.$2.$(call cudasep.identity,$1)),$1)_$2))

# $(call cudasep.choice,VARIABLE,TARGET,SOURCE): the file's value, else the target's. chooser is the name to blame.
cudasep.choice = $(strip $(or $(call cudasep.file_setting,$3,$1),$(cudasep.$1.$2)))
cudasep.chooser = $(if $(call cudasep.file_setting,$3,$1),$3,$2)_$1

cudasep.relocatable = $(call cudasep.switch,$(call cudasep.chooser,RDC,$1,$2),$(or $(call cudasep.choice,RDC,$1,$2),1))
cudasep.as_cuda = $(filter cuda,$(call cudasep.choice,LANGUAGE,$1,$2) \
  $(call cudasep.one_of,$(call cudasep.chooser,LANGUAGE,$1,$2),$(call cudasep.choice,LANGUAGE,$1,$2),cuda host))

# $(call cudasep.language,TARGET,SOURCE,SUFFIX): NVCC, CC or CXX.
cudasep.language = $(or $(and $2$(cudasep.LANGUAGE.$1),$(call cudasep.as_cuda,$1,$2),NVCC),$(cudasep.language_of$3),CXX)
cudasep.language_of.cu := NVCC
cudasep.language_of.c  := CC

# $(call cudasep.flags,VARIABLE,TARGET,SOURCE): the project's, the target's, the file's.
cudasep.flags = $(cudasep.$1) $(cudasep.$1.$2) $(call cudasep.protect,$(call cudasep.file_setting,$3,$1))
cudasep.preprocessor_flags = $(cudasep.include_flags.$1) $(call cudasep.flags,CPPFLAGS,$1,$2)

# $(call cudasep.optimized,FLAGS): nvcc warns of a second -O, so the default gives way.
cudasep.optimized = $(if $(cudasep.debug)$(filter -O% --optimize%,$1),,-O2) $1

cudasep.flags.CC = $(CC) -c $(call cudasep.host_flags,$1,$2,CFLAGS)
cudasep.flags.CXX = $(CXX) -c $(call cudasep.host_flags,$1,$2,CXXFLAGS)
cudasep.host_flags = -fPIC $(if $(cudasep.hidden.$1),-fvisibility=hidden) $(if $(cudasep.debug),-g) \
  $(call cudasep.preprocessor_flags,$1,$2) $(CUDASEP_CUDA_CPPFLAGS) \
  $(call cudasep.optimized,$(call cudasep.flags,$3,$1,$2))

# For compiles and device links alike.
cudasep.nvcc_basics := -forward-unknown-to-host-compiler $(cudasep.host_compiler) \
  $(if $(cudasep.debug),-g -G,$(if $(cudasep.lineinfo),-lineinfo))

cudasep.flags.NVCC = $(if $(call cudasep.relocatable,$1,$2), \
  -dc $(call cudasep.compile_archs,$1,yes),-c $(call cudasep.compile_archs,$1)) $(call cudasep.cuda_flags,$1,$2)
cudasep.cuda_flags = -x cu $(cudasep.nvcc_basics) -Xcompiler -fPIC $(cudasep.role_flags.$1) \
  $(if $(cudasep.lto),$(cudasep.incremental)) \
  $(if $(cudasep.hidden.$1),-Xcompiler -fvisibility=hidden) \
  $(call cudasep.map,cudasep.for_nvcc,$(call cudasep.preprocessor_flags,$1,$2)) \
  $(call cudasep.optimized,$(call cudasep.flags,NVCCFLAGS,$1,$2))

# $(call cudasep.for_nvcc,WORD OF CPPFLAGS): nvcc would split -DPAIR=1,2 at the comma.
# The backslash is doubled where the shell will take one away.
cudasep.for_nvcc = $(if $(filter -D% '-D% "-D%,$(if $(findstring \$(cudasep.comma),$1),,$1)), \
  $(subst $(cudasep.comma),$(if $(call cudasep.found,' ",$1),\,\\)$(cudasep.comma),$1),$1)

# A group that is not joined with the rest has a name, and its libraries join only each other.
define cudasep.join_group
cudasep.group_options.$1 := $(if $(cudasep.joined.$1),,--cudasep-group=$(call cudasep.prefix,$1))
$(foreach cudasep.name,$1 $(cudasep.MEMBERS.$1),$(call cudasep.set,cudasep.role.$(cudasep.name),joined) \
  $(call cudasep.set,cudasep.joined.$(cudasep.name),joined))
endef
$(call cudasep.each,cudasep.join_group,$(cudasep.GROUPS))

# An archive is compiled for joining if any joined target holds it. The environment's role must not reach the rest.
cudasep.joined_targets := $(call cudasep.having,joined,$(cudasep.targets))
cudasep.note_role = $(call cudasep.set,cudasep.role_flags.$1,--cudasep-role=$2)
$(if $(strip $(CUDASEP_ROLE)),$(call cudasep.map,cudasep.note_role,$(cudasep.targets),private))
$(call cudasep.map,cudasep.note_role,$(cudasep.joined_targets) \
  $(call cudasep.map,cudasep.device_archives,$(cudasep.joined_targets)),joined)
