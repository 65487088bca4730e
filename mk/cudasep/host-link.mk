# The host link through cudasep-link, with sonames, run paths and the CUDA runtime.

cudasep.runtime_libraries.shared := -lcudart
cudasep.runtime_libraries.static := -lcudart_static -lrt -lpthread -ldl
# $(call cudasep.as_needed,LIBRARIES) and $(call cudasep.always_needed,LIBRARIES)
cudasep.as_needed = -Wl,--push-state,--as-needed $1 -Wl,--pop-state
cudasep.always_needed = -Wl,--push-state,--no-as-needed $1 -Wl,--pop-state

# $(call cudasep.inherited,VARIABLE,TARGET): an archive has no link of its own, so its flags go to its users'.
cudasep.inherited = $(call cudasep.gather,$1,$2 $(call cudasep.having,archive,$(cudasep.libraries.$2)))

# Versions: libNAME.so -> libNAME.so.MAJOR -> libNAME.so.MAJOR.MINOR.PATCH. Each function takes a TARGET.
cudasep.has_soname = $(filter SHARED GROUPS,$(cudasep.kind.$1))
cudasep.soname = lib$1.so$(addprefix .,$(or $(cudasep.SOVERSION.$1),$(firstword $(subst ., ,$(cudasep.VERSION.$1)))))
cudasep.file_version = $(if $(call cudasep.has_soname,$1),$(or $(cudasep.VERSION.$1),$(cudasep.SOVERSION.$1)))
cudasep.real_file = $(cudasep.file.$1)$(addprefix .,$(call cudasep.file_version,$1))
# The real file, then each link to the one before.
cudasep.names = $(call cudasep.unique,$(call cudasep.real_file,$1) \
  $(if $(call cudasep.has_soname,$1),$(cudasep.out)lib/$(call cudasep.soname,$1)) $(cudasep.file.$1))

# $(call cudasep.symlink_steps,NAMES): Make reads the time of a link's target, which after a return to an
# earlier version would be too old to relink its users.
cudasep.symlink_step = $(call cudasep.step,LN,$2,$1,ln -s $(notdir $1) $2 && touch -c $2)
cudasep.symlink_steps = $(if $(word 2,$1),$(call cudasep.symlink_step,$(word 1,$1),$(word 2,$1))) \
  $(if $(word 3,$1),$(call cudasep.symlink_step,$(word 2,$1),$(word 3,$1)))

cudasep.kind_flags.PLUGINS  = -shared -Wl,-rpath,'$$ORIGIN'
cudasep.kind_flags.SHARED   = $(cudasep.kind_flags.PLUGINS) -Wl,-soname,$(call cudasep.soname,$1)
cudasep.kind_flags.GROUPS   = $(cudasep.kind_flags.SHARED)
cudasep.kind_flags.PROGRAMS = $(patsubst %,-Wl$(cudasep.comma)-rpath='$$ORIGIN/../%',$(sort lib $(CUDASEP_LIBDIR)))

cudasep.rpath_flag = -Xlinker -rpath=$(call cudasep.shell_word,$1)
cudasep.prebuilt_rpath = $(call cudasep.rpath_flag,$(abspath $(dir $1)))
cudasep.export_option = $(call cudasep.quote,--cudasep-export=$1)
cudasep.linker = $(or $(cudasep.LINKER.$1),$(CUDASEP_LINKER))

# $(call cudasep.toolkit_flags,TARGET).
# gcc, gfortran and mpicc leave out the C++ library, which nvcc's objects need.
cudasep.toolkit_flags = $(CUDASEP_CUDA_LDFLAGS) $(call cudasep.map,cudasep.rpath_flag,$(CUDASEP_RPATH)) \
  $(call cudasep.as_needed,-lcudadevrt $(cudasep.runtime_libraries.$(cudasep.runtime.$1)) \
  $(if $(call cudasep.same,$(call cudasep.linker,$1),$(CXX)),,-lstdc++ -lm))

# $(call cudasep.host_step,TARGET,OPTIONS OF cudasep-link,EXPORTS,INPUTS,MORE LDFLAGS,MORE LDLIBS)
cudasep.host_step = $(eval $(value cudasep.host_rules))
define cudasep.host_rules
cudasep.list := $(call cudasep.arguments,$1.host,$4)
cudasep.ldflags := $(cudasep.LDFLAGS) $(call cudasep.inherited,LDFLAGS,$1) $5
cudasep.ldlibs := $(call cudasep.inherited,LDLIBS,$1) $(cudasep.LDLIBS) $6
# A joined library holds nothing of the libraries that it uses, so an edit there does not relink it.
cudasep.apart := $(if $(and $(cudasep.joined.$1),$(filter SHARED PLUGINS,$(cudasep.kind.$1))), \
  $(call cudasep.files,$(call cudasep.having,joined,$(call cudasep.shared_libraries,$1))))
$(call cudasep.step,LINK,$(call cudasep.real_file,$1), \
  $(filter-out -% $(cudasep.apart),$4) $(call cudasep.argument_file,$(cudasep.list)) $(cudasep.DEPENDS.$1) $(CUDASEP_TOOLS) \
    $(call cudasep.named_files,$(cudasep.ldflags) $(cudasep.ldlibs)) | $(cudasep.apart) \
    $(call cudasep.files,$(cudasep.first.$1)), \
  $(CUDASEP_LINK) $2 $(cudasep.incremental) $(call cudasep.map,cudasep.export_option,$3) $(call cudasep.linker,$1) \
    $(call cudasep.kind_flags.$(cudasep.kind.$1),$1) $(cudasep.ldflags) -o $(call cudasep.real_file,$1) \
    $(cudasep.list) $(cudasep.ldlibs) $(call cudasep.toolkit_flags,$1))
$(call cudasep.symlink_steps,$(call cudasep.names,$1))
endef

# $(call cudasep.library_input,NODE,TARGET)
cudasep.library_input = $(if $(filter $1,$(cudasep.whole.$2)),$(call cudasep.whole_archive,$(cudasep.file.$1)),$(cudasep.file.$1))
cudasep.whole_archive = -Wl,--whole-archive $1 -Wl,--no-whole-archive

# $(call cudasep.wholes_first,NODES,TARGET): an archive holds the members of those that it takes whole. They go
# ahead of it, so that ld does not take them twice; and they stay off the line if it is taken whole itself.
cudasep.inside = $(call cudasep.gather,whole,$(call cudasep.having,archive,$1))
cudasep.wholes_first = $(filter-out $(call cudasep.inside,$(cudasep.whole.$2) $(call cudasep.having,sealed,$1)), \
  $(call cudasep.merge_two,$(filter $(call cudasep.inside,$1),$1),$(filter-out $(call cudasep.inside,$1),$1)))

# $(call cudasep.target_host_step,TARGET,OPTIONS OF cudasep-link,EXPORTS,MORE OBJECTS,LIBRARIES,MORE LDFLAGS)
# With no driver installed, a library's -lcuda can be resolved only by naming the stub again.
cudasep.target_host_step = $(call cudasep.host_step,$1,$2,$3, \
  $(cudasep.objects.$1) $4 $(call cudasep.map,cudasep.library_input,$(call cudasep.wholes_first,$5,$1),$1) \
    $(call cudasep.data_options,$1,$(call cudasep.having,archive,$5)), \
  $6 $(call cudasep.map,cudasep.prebuilt_rpath,$(call cudasep.shared_files,$5)), \
  $(sort $(filter -lcuda,$(call cudasep.gather,LDLIBS,$5))))
