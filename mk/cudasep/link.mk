# Objects to archives, shared libraries, plugins and programs: a device link, then a host link.

cudasep.runtime_libraries.shared := -lcudart
cudasep.runtime_libraries.static := -lcudart_static -lrt -lpthread -ldl
# $(call cudasep.as_needed,LIBRARIES) and $(call cudasep.always_needed,LIBRARIES)
cudasep.as_needed = -Wl,--push-state,--as-needed $1 -Wl,--pop-state
cudasep.always_needed = -Wl,--push-state,--no-as-needed $1 -Wl,--pop-state

# $(call cudasep.prefix,TARGET): for the targets that must have one, their name as an identifier.
cudasep.prefix = $(or $(cudasep.SYMBOL_PREFIX.$1),$(if $(filter $(addsuffix %,$(cudasep.digits)),$1),_)$(subst \
  -,_,$(subst .,_,$(subst +,x,$1))))

# $(call cudasep.inherited,VARIABLE,TARGET): an archive has no link of its own, so its flags go to its users'.
cudasep.inherited = $(cudasep.$1.$2) $(call cudasep.gather,$1,$(call cudasep.having,archive,$(cudasep.libraries.$2)))
cudasep.link_flags = $(cudasep.LDFLAGS) $(call cudasep.inherited,LDFLAGS,$1)
cudasep.link_libraries = $(call cudasep.inherited,LDLIBS,$1) $(cudasep.LDLIBS)

# $(call cudasep.named_files,FLAGS): the files that a link reads through its flags, as prerequisites.
cudasep.named_files = $(call cudasep.plain_words,$(filter-out -%,$(filter %.a %.o %.so,$1)) $(patsubst --version-script=%,%, \
  $(filter --version-script=%,$(subst --version-script ,--version-script=,$(subst $(cudasep.comma), ,$1)))))
# $(call cudasep.plain_words,WORDS): those that mean the same when taken out of their line.
cudasep.plain_words = $(foreach cudasep.flag,$1,$(if $(call cudasep.found,$(cudasep.special),$(cudasep.flag)),,$(cudasep.flag)))
cudasep.existing_files = $(wildcard $(call cudasep.named_files,$1))

# $(call cudasep.searched_libraries,TARGETS): -L and -l, for archives with device code such as static cuFFT.
cudasep.searched_libraries = $(call cudasep.plain_words,$(filter -L% -l% %.a,$(subst -L ,-L,$(strip $(cudasep.LDFLAGS) \
  $(foreach cudasep.name,LDFLAGS LDLIBS,$(call cudasep.gather,$(cudasep.name),$1)) $(cudasep.LDLIBS)))))

# $(call cudasep.device_linker,TARGET): the start of any command that device-links TARGET.
cudasep.device_linker = $(CUDASEP_CC) $(call cudasep.link_archs,$1) -forward-unknown-to-host-compiler $(cudasep.host_compiler) \
  $(cudasep.device_mode) $(if $(cudasep.compress),-Xfatbin -compress-all) $(cudasep.NVCCFLAGS) $(cudasep.NVCCFLAGS.$1)

# $(call cudasep.device_step,LABEL,OUTPUT,TARGET,OPTIONS,OBJECTS AND ARCHIVES,TARGETS WITH FLAGS[,SPARE ARCHIVES[,SHARED]])
# Spare archives are inside a shared library that TARGET uses. They are linked only if device code is missing
# without them; otherwise a call of their host functions would move from that library to a second copy.
# The shared libraries are on the line so that an undefined symbol is reported with the one that holds it.
cudasep.device_step = $(call cudasep.apply,cudasep.device_rules,$1,$(strip $2),$3,$4,$5,$6,$(strip $7),$(strip $8))
define cudasep.device_rules
cudasep.list := $(call cudasep.arguments,$4.device,$6)
cudasep.searched := $(call cudasep.searched_libraries,$7)
cudasep.line := $(call cudasep.device_linker,$4) $5 -o $3 $(cudasep.list) $9 $(cudasep.searched)
ifneq ($8,)
cudasep.line := said=$$($(cudasep.line) 2>&1) && { [ -z "$$said" ] || printf '%s\n' "$$said" >&2; } || $(cudasep.line) $8
endif
$(call cudasep.step,$2,$3,$(call cudasep.argument_file,$(cudasep.list)) $6 $8 $(call cudasep.existing_files,$(cudasep.searched)) $(CUDASEP_TOOLS) | $9,$(cudasep.line))
endef

cudasep.dlink_object = $(cudasep.out)obj/$1.dlink.o
cudasep.shared_libraries = $(filter-out $(call cudasep.having,archive,$(cudasep.libraries.$1)),$(cudasep.libraries.$1))
cudasep.spare_archives = $(filter-out $(cudasep.held.$1),$(call cudasep.having,open,$(cudasep.libraries.$1)))

# Versions: libNAME.so -> libNAME.so.MAJOR -> libNAME.so.MAJOR.MINOR.PATCH.
cudasep.soversion = $(or $(cudasep.SOVERSION.$1),$(firstword $(subst ., ,$(cudasep.VERSION.$1))))
cudasep.soname = lib$1.so$(addprefix .,$(call cudasep.soversion,$1))
cudasep.is_versioned = $(filter SHARED GROUPS,$(cudasep.kind.$1))
cudasep.real_file = $(cudasep.file.$1)$(if $(call cudasep.is_versioned,$1),$(addprefix .,$(or $(cudasep.VERSION.$1),$(cudasep.SOVERSION.$1))))
# $(call cudasep.names,TARGET): the real file, then each link to the one before.
cudasep.names = $(call cudasep.unique,$(call cudasep.real_file,$1) \
  $(if $(call cudasep.is_versioned,$1),$(cudasep.out)lib/$(call cudasep.soname,$1)) $(cudasep.file.$1))
cudasep.symlink_steps = $(if $(word 2,$1),$(call cudasep.step,LN,$(word 2,$1),$(word 1,$1),ln -s $(notdir $(word 1,$1)) \
  $(word 2,$1))$(call cudasep.symlink_steps,$(wordlist 2,3,$1)))

cudasep.kind_flags.SHARED   = -shared -Wl,-soname,$(call cudasep.soname,$1) -Wl,-rpath,'$$ORIGIN'
cudasep.kind_flags.GROUPS   = $(cudasep.kind_flags.SHARED)
cudasep.kind_flags.PLUGINS  = -shared -Wl,-rpath,'$$ORIGIN'
cudasep.kind_flags.PROGRAMS = $(foreach cudasep.folder,$(sort lib $(CUDASEP_LIBDIR)),-Wl,-rpath,'$$ORIGIN/../$(cudasep.folder)')

cudasep.rpath_flag = -Xlinker -rpath=$(call cudasep.shell_word,$1)
cudasep.prebuilt_rpath = $(call cudasep.rpath_flag,$(abspath $(dir $1)))
cudasep.export_option = $(call cudasep.quote,--cudasep-export=$1)
cudasep.linker = $(or $(cudasep.LINKER.$1),$(CUDASEP_LINKER))

# $(call cudasep.host_step,TARGET,OPTIONS OF cudasep-link,OBJECTS AND LIBRARIES,LDFLAGS,LDLIBS)
cudasep.host_step = $(call cudasep.apply,cudasep.host_rules,$1,$2,$3,$4,$5)
define cudasep.host_rules
cudasep.list := $(call cudasep.arguments,$2.host,$4)
# gcc, gfortran and mpicc leave out the C++ library, which nvcc's objects need.
cudasep.line := $(CUDASEP_LINK) $3 $(call cudasep.linker,$2) $(call cudasep.kind_flags.$(cudasep.kind.$2),$2) $5 \
  -o $(call cudasep.real_file,$2) $(cudasep.list) $6 $(CUDASEP_CUDA_LDFLAGS) $(call cudasep.map,cudasep.rpath_flag,$(CUDASEP_RPATH)) \
  $(call cudasep.as_needed,$(if $(cudasep.group.$2),,-lcudadevrt) $(cudasep.runtime_libraries.$(cudasep.runtime.$2)) \
  $(if $(call cudasep.same,$(call cudasep.linker,$2),$(CXX)),,-lstdc++ -lm))
$(call cudasep.step,LINK,$(call cudasep.real_file,$2),$(call cudasep.argument_file,$(cudasep.list)) $(filter-out -%,$4) $(cudasep.DEPENDS.$2) \
  $(call cudasep.existing_files,$5 $6) $(CUDASEP_TOOLS) | $(call cudasep.files,$(cudasep.first.$2)),$(cudasep.line))
$(call cudasep.symlink_steps,$(call cudasep.names,$2))
endef

# $(call cudasep.library_input,NODE,TARGET): a member must name its hub even where it calls nothing in it.
cudasep.library_input = $(if $(filter $1,$(cudasep.whole.$2)),$(cudasep.whole_input),$(if \
  $(filter $1,$(cudasep.group.$2)),$(call cudasep.always_needed,$(cudasep.file.$1)),$(cudasep.file.$1)))
cudasep.whole_input = -Wl,--whole-archive $(cudasep.file.$1) -Wl,--no-whole-archive

# $(call cudasep.unexported,TARGET): a hidden library does not export the archives that it merely uses.
cudasep.unexported = $(if $(cudasep.hidden.$1),$(addprefix -Wl$(cudasep.comma)--exclude-libs=,$(notdir $(call cudasep.files, \
  $(filter-out $(cudasep.whole.$1) $(call cudasep.having,hidden,$(cudasep.held.$1)),$(cudasep.held.$1))))))

# $(call cudasep.exports,TARGET): a library exports what its archives list, too.
cudasep.exports = $(call cudasep.gather,EXPORTS,$1 $(if $(filter PROGRAMS,$(cudasep.kind.$1)),,$(cudasep.held.$1)))

# $(call cudasep.target_host_step,TARGET,OPTIONS OF cudasep-link,MORE OBJECTS,LIBRARIES,MORE LDFLAGS)
# With no driver installed, a library's -lcuda can be resolved only by naming the stub again.
cudasep.target_host_step = $(call cudasep.host_step,$1, \
  $2 $(call cudasep.map,cudasep.export_option,$(call cudasep.exports,$1)), \
  $(cudasep.objects.$1) $3 $(call cudasep.map,cudasep.library_input,$4,$1) \
    $(addprefix --cudasep-private=,$(call cudasep.private_inputs,$1,$(call cudasep.having,archive,$4))), \
  $5 $(call cudasep.link_flags,$1) $(call cudasep.map,cudasep.prebuilt_rpath,$(call cudasep.shared_files,$4)), \
  $(call cudasep.link_libraries,$1) $(sort $(filter -lcuda,$(call cudasep.gather,LDLIBS,$4))))

define cudasep.link_target
cudasep.archives := $(call cudasep.device_archives,$1)
cudasep.has_device_code := $(strip $(cudasep.modules.$1) $(cudasep.archives))
$(call cudasep.device_step,DLINK,$(call cudasep.dlink_object,$1),$1,-dlink -Xcompiler -fPIC, \
  $(or $(cudasep.modules.$1),$(firstword $(cudasep.objects.$1))) $(call cudasep.files,$(cudasep.archives)),$1 $(cudasep.archives), \
  $(if $(cudasep.has_device_code),$(call cudasep.files,$(call cudasep.spare_archives,$1))), \
  $(if $(cudasep.has_device_code),$(call cudasep.files,$(call cudasep.shared_libraries,$1))))
$(call cudasep.target_host_step,$1,$(addprefix --cudasep-symbol-prefix=,$(cudasep.SYMBOL_PREFIX.$1)), \
  $(call cudasep.dlink_object,$1),$(cudasep.libraries.$1),$(call cudasep.unexported,$1))
endef

# "q" keeps two members of one name; "D" leaves out dates.
define cudasep.archive_target
ifeq ($(cudasep.sealed.$1),)
cudasep.list := $(call cudasep.arguments,$1.host,$(cudasep.objects.$1))
$(call cudasep.step,AR,$(cudasep.file.$1),$(call cudasep.argument_file,$(cudasep.list)) $(cudasep.objects.$1), \
  $(AR) qcsD $(cudasep.file.$1) $(cudasep.list))
else
cudasep.archives := $(call cudasep.device_archives,$1)
$(call cudasep.device_step,SEAL,$(cudasep.file.$1),$1,-lib --cudasep-seal --cudasep-symbol-prefix=$(call cudasep.prefix,$1), \
  $(cudasep.objects.$1) $(call cudasep.files,$(cudasep.archives)),$1 $(cudasep.archives))
endif
$(cudasep.file.$1): | $(call cudasep.files,$(cudasep.first.$1))
endef

# Prefixed symbols are exported, so two owners of one prefix would take each other's.
define cudasep.claim_prefix
cudasep.claimed := $(call cudasep.prefix,$1)
$(call cudasep.refuse,$(cudasep.prefix_owner.$(cudasep.claimed)),$1_SYMBOL_PREFIX, \
  '$(cudasep.claimed)' is also the prefix of '$(cudasep.prefix_owner.$(cudasep.claimed))'; give each its own)
cudasep.prefix_owner.$(cudasep.claimed) := $1
endef

$(call cudasep.each,cudasep.claim_prefix,$(cudasep.GROUPS) $(call cudasep.having,sealed,$(cudasep.STATIC)))
$(call cudasep.each,cudasep.archive_target,$(cudasep.STATIC))
$(call cudasep.each,cudasep.link_target,$(filter-out $(cudasep.members),$(cudasep.linked_targets)))
