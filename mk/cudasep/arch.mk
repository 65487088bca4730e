# Turns one list of architectures into nvcc's flags, for compiling and for linking.

# Machine code for each generation since Turing that the toolkit knows; it needs no GPU to choose.
cudasep.default_archs := $(filter 75 80 90 100 120,$(cudasep.toolkit_archs))

# Asked once, and only if a list says "native".
cudasep.native = $(eval cudasep.native := $$(filter $(cudasep.number_patterns),$$(shell \
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2> /dev/null || :)))$(cudasep.native)

# $(call cudasep.parse_archs,VARIABLE,WORDS): 80, sm_80, 8.0 and native as numbers, oldest first.
cudasep.parse_archs = $(call cudasep.sort_archs,$(call cudasep.map,cudasep.known_arch,$(subst .,,$(patsubst sm_%,%, \
  $(filter-out native,$(subst ;, ,$2)) $(if $(filter native,$2),$(or $(cudasep.native),$(call cudasep.fail,$1,$(strip \
  'native' found no GPU with nvidia-smi; name the architectures from: $(cudasep.toolkit_archs))))))),$1))
cudasep.known_arch = $(if $(filter $(cudasep.toolkit_archs),$(patsubst %f,%,$(patsubst %a,%,$1))),$1, \
  $(call cudasep.fail,$2,CUDA $(CUDASEP_CUDA_VERSION) has no architecture '$1'; it has $(cudasep.toolkit_archs)))
# Numbers that start with 1 have three digits.
cudasep.sort_archs = $(strip $(sort $(filter-out 1%,$1)) $(sort $(filter 1%,$1)))

cudasep.archs := $(if $(strip $(CUDASEP_GENCODE)),, \
  $(call cudasep.parse_archs,CUDASEP_ARCHS,$(or $(strip $(CUDASEP_ARCHS)),$(cudasep.default_archs))))

# $(call cudasep.archs_of,TARGET): empty where CUDASEP_GENCODE decides.
cudasep.archs_of = $(or $(cudasep.archs.$(or $(cudasep.group.$1),$1)),$(cudasep.archs))
cudasep.read_archs = $(call cudasep.set,cudasep.archs.$1,$(call cudasep.parse_archs,$1_ARCHS,$(cudasep.ARCHS.$1)))
$(call cudasep.map,cudasep.read_archs,$(call cudasep.having,ARCHS,$(cudasep.targets)))

# $(call cudasep.gencode,ARCHS,sm or lto,WITH PTX)
cudasep.gencode = $(if $1,$(foreach cudasep.arch,$1,-gencode=arch=compute_$(cudasep.arch),code=$2_$(cudasep.arch)) \
  $(if $(strip $3),-gencode=arch=compute_$(lastword $1)$(cudasep.comma)code=compute_$(lastword $1)), \
  $(CUDASEP_GENCODE) $(if $(filter lto,$2),-dlto))

# $(call cudasep.compile_archs,TARGET,RELOCATABLE)
cudasep.compile_archs = \
  $(call cudasep.gencode,$(call cudasep.archs_of,$1),$(if $(and $2,$(cudasep.lto)),lto,sm),$(cudasep.ptx))
# $(call cudasep.link_archs,TARGET): a cubin is machine code alone.
cudasep.link_archs = $(call cudasep.gencode,$(call cudasep.archs_of,$1),sm, \
  $(if $(filter cubin,$(cudasep.FORMAT.$1)),,$(cudasep.ptx))) $(if $(cudasep.lto),-dlto)

# $(call cudasep.no_arch_flags,VARIABLE,FLAGS): a second list would be added to the first, not replace it.
cudasep.no_arch_flags = $(call cudasep.refuse,$(filter -arch -arch=% -gencode% -code% --gpu-architecture% --gpu-code% \
  --generate-code%,$2),$1,names an architecture; use CUDASEP_ARCHS or put nvcc's own flags in CUDASEP_GENCODE)
$(call cudasep.no_arch_flags,NVCCFLAGS,$(cudasep.NVCCFLAGS))
$(foreach cudasep.name,$(cudasep.targets), \
  $(call cudasep.no_arch_flags,$(cudasep.name)_NVCCFLAGS,$(cudasep.NVCCFLAGS.$(cudasep.name))))
