# Finds nvcc and asks it about its toolkit.

CUDASEP_NVCC ?= $(filter %nvcc,$(NVCC))
cudasep.nvcc := $(or $(strip $(CUDASEP_NVCC)),$(shell command -v nvcc || :), \
  $(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME))),/usr/local/cuda/bin/nvcc)

# nvcc's host compiler follows CXX, less a launcher before it and flags after it.
cudasep.host_compiler_named := $(NVCC_CCBIN)$(filter -ccbin% --compiler-bindir%,$(cudasep.NVCCFLAGS))
cudasep.host_compiler := $(if $(filter default,$(origin CXX))$(cudasep.host_compiler_named),, \
  -ccbin $(firstword $(filter-out %ccache %distcc %icecc,$(CXX))))

cudasep.probe := $(shell nvcc=$(call cudasep.quote,$(cudasep.nvcc)); \
  { "$$nvcc" --version && "$$nvcc" --list-gpu-code && \
  "$$nvcc" --dryrun $(cudasep.host_compiler) -E -x cu /dev/null 2>&1 | \
  grep -E '^.. (INCLUDES|LIBRARIES)=' | tr '"=' '  '; } 2> /dev/null || :)
cudasep.version := $(subst ., ,$(patsubst V%,%,$(filter $(addprefix V,$(cudasep.number_patterns)),$(cudasep.probe))))
$(call cudasep.refuse,$(if $(cudasep.version),,none),CUDASEP_NVCC,cannot run $(cudasep.nvcc); \
  put the CUDA toolkit's bin folder on PATH or set this variable to its nvcc)

CUDASEP_CUDA_VERSION := $(word 1,$(cudasep.version)).$(word 2,$(cudasep.version))
$(call cudasep.refuse,$(filter 9.% 10.% 11.%,$(CUDASEP_CUDA_VERSION)),CUDASEP_NVCC, \
  $(cudasep.nvcc) is from CUDA $(CUDASEP_CUDA_VERSION); cudasep needs 12.0 or later)

cudasep.toolkit_archs := $(patsubst sm_%,%,$(filter sm_%,$(cudasep.probe)))
cudasep.toolkit_folders := $(realpath $(patsubst -L%,%,$(filter -L%,$(cudasep.probe))))
cudasep.toolkit_libs := $(filter-out %/stubs,$(cudasep.toolkit_folders))
cudasep.nvcc_includes := $(patsubst -I%,%,$(filter -I%,$(cudasep.probe)))
cudasep.toolkit_includes := $(filter-out /usr/include,$(realpath $(cudasep.nvcc_includes)))
cudasep.toolkit_includes += $(wildcard $(addsuffix /cccl,$(cudasep.toolkit_includes)))
cudasep.system_includes := $(sort /usr/include /usr/lib/gcc $(cudasep.toolkit_includes) $(cudasep.nvcc_includes))
# The stubs come last: they are there for -lcuda on a machine with no driver.
CUDASEP_CUDA_LDFLAGS := $(addprefix -L,$(cudasep.toolkit_libs) $(filter %/stubs,$(cudasep.toolkit_folders)))
CUDASEP_CUDA_CPPFLAGS := $(addprefix -isystem ,$(cudasep.toolkit_includes))
CUDASEP_RPATH ?= $(cudasep.toolkit_libs)

cudasep.has_random_seed := $(filter-out $(addprefix 12.,0 1 2 3 4 5 6 7 8),$(CUDASEP_CUDA_VERSION))

# What changes an output without showing in its command. Each step's record starts with this checksum.
cudasep.environment := NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN CUDASEP_BIND
cudasep.toolchain := $(firstword $(shell { $(CC) --version; $(CXX) --version; \
  echo $(call cudasep.quote,$(cudasep.version) \
  $(cudasep.toolkit_folders) $(foreach cudasep.name,$(cudasep.environment),$($(cudasep.name)),)); } 2>&1 | cksum))

# The tools read these from the environment.
$(foreach cudasep.name,$(cudasep.environment) CUDASEP_LAUNCHER CUDASEP_EXPLAIN, \
  $(if $($(cudasep.name)),$(eval export $(cudasep.name))))
