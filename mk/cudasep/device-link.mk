# The device link: the step behind libraries, programs, groups, sealed archives and images.

cudasep.dlink_object = $(cudasep.out)obj/$1.dlink.o

# $(call cudasep.searched_libraries,TARGETS): -L and -l, for archives with device code such as static cuFFT.
cudasep.searched_libraries = $(call cudasep.plain_words,$(filter -L% -l% %.a,$(subst -L ,-L,$(strip \
  $(cudasep.LDFLAGS) $(call cudasep.gather,LDFLAGS,$1) $(call cudasep.gather,LDLIBS,$1) $(cudasep.LDLIBS)))))

# $(call cudasep.device_linker,TARGET)
cudasep.device_linker = $(CUDASEP_CC) $(cudasep.role_flags.$1) $(cudasep.group_options.$(or $(cudasep.group.$1),$1)) \
  $(cudasep.incremental) $(call cudasep.link_archs,$1) $(cudasep.nvcc_basics) \
  $(if $(cudasep.compress),-Xfatbin -compress-all) $(cudasep.NVCCFLAGS) $(cudasep.NVCCFLAGS.$1)

# $(call cudasep.device_step,LABEL,OUTPUT,TARGET,OPTIONS,INPUTS,TARGETS THAT GIVE -l[,FALLBACKS,SHARED LIBRARIES])
# Fallbacks are archives inside a shared library that TARGET uses. They are linked only if device code is missing
# without them; otherwise a call of their host functions would move from that library to a second copy.
# The shared libraries are on the line so that an undefined symbol is reported with the one that holds it.
cudasep.device_step = $(eval $(value cudasep.device_rules))
define cudasep.device_rules
cudasep.list := $(call cudasep.arguments,$3.device,$5)
cudasep.searched := $(call cudasep.searched_libraries,$6)
$(call cudasep.step,$1,$2, \
  $(filter-out -%,$5) $7 $(call cudasep.argument_file,$(cudasep.list)) $(call cudasep.named_files,$(cudasep.searched)) \
  $(CUDASEP_TOOLS) | $8, \
  $(call cudasep.device_linker,$3) $4 -o $2 $(cudasep.list) $(addprefix --cudasep-fallback=,$7) $8 $(cudasep.searched))
endef

# $(call cudasep.dlink_step,TARGET,TARGETS THAT GIVE OBJECTS,MODULES,ARCHIVES[,FALLBACKS,SHARED LIBRARIES])
cudasep.dlink_step = $(call cudasep.device_step,DLINK,$(call cudasep.dlink_object,$1),$1,-dlink -Xcompiler -fPIC, \
  $(or $(strip $3),$(call cudasep.any_input,$2,$4)) $(call cudasep.files,$4), \
  $(call cudasep.unique,$1 $2 $4),$(call cudasep.files,$5),$(call cudasep.files,$6))
# With no device code, any object or sealed archive serves as the input.
cudasep.any_input = $(if $(strip $2),,$(firstword \
  $(call cudasep.gather,objects,$1) $(call cudasep.files,$(call cudasep.gather,held,$1))))

# Their prefixed symbols are visible outside, so two owners of one prefix would take each other's.
define cudasep.claim_prefix
cudasep.claimed := $(call cudasep.prefix,$1)
$(call cudasep.refuse,$(cudasep.prefix_owner.$(cudasep.claimed)),$1_SYMBOL_PREFIX, \
  '$(cudasep.claimed)' is also the prefix of '$(cudasep.prefix_owner.$(cudasep.claimed))'; give each its own)
cudasep.prefix_owner.$(cudasep.claimed) := $1
endef
$(call cudasep.each,cudasep.claim_prefix,$(cudasep.GROUPS) $(call cudasep.having,sealed,$(cudasep.STATIC)))
