# Hands the project's variables to cudasep, and reads the rules that it prints.

# With no known suffix, Make would try every built-in rule on each of these files.
.SUFFIXES: .cu .cuh .hpp .hh .hxx .cxx .inl .tcc

# The tools read these from the environment. The first four, and the compilers' versions, change an output without showing
# in its command.
cudasep.exported := NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN CUDASEP_BIND CUDASEP_LAUNCHER CUDASEP_EXPLAIN
$(foreach cudasep.name,$(cudasep.exported),$(if $($(cudasep.name)),$(eval export $(cudasep.name))))
cudasep.environment := $(foreach cudasep.name,$(wordlist 1,4,$(cudasep.exported)),$($(cudasep.name)),) \
  $(shell { $(CC) --version; $(CXX) --version; } 2>&1)
cudasep.cxx_origin := $(origin CXX)

cudasep.with_dot = $(if $(findstring .,$1),$1)
cudasep.file_variables := $(call cudasep.map,cudasep.with_dot,$(filter $(addprefix %_,$(cudasep.file_suffixes)),$(.VARIABLES)))
cudasep.definition = $(if $(filter undefined,$(origin $1)),,$(cudasep.newline)=$1=$($1))

cudasep.file := $(shell mktemp)
$(file >$(cudasep.file),$(call cudasep.map,cudasep.definition,$(cudasep.project_variables) $(cudasep.flag_variables) \
  $(call cudasep.map,cudasep.is_set,$(cudasep.target_variables) $(cudasep.file_variables)) $(cudasep.targets:%=%_OUTPUT) \
  $(addprefix CUDASEP_,NVCC LIBDIR RPATH CC LINK) $(addprefix cudasep.,out home environment cxx_origin) \
  CURDIR CC CXX AR CUDA_HOME NVCC_CCBIN))
$(eval $(subst $(cudasep.hash),$(cudasep.newline),$(shell file=$(call cudasep.quote,$(cudasep.file)); \
  $(CUDASEP_AUDIT) --make-rules "$$file"; status=$$?; rm "$$file"; exit $$status)))
ifneq ($(.SHELLSTATUS),0)
$(call cudasep.fail,CUDASEP_BIN,the programs in '$(cudasep.bin)' do not belong with $(cudasep.self); install both from one release)
endif
