# Finds cudasep's three programs, or builds them from the checkout that this file is in.

# $(call cudasep.with_tools,FOLDER): FOLDER, if the programs are in it.
cudasep.with_tools = $(if $(and $(call cudasep.exists,$1/cudasep-cc),$(call cudasep.exists,$1/cudasep-link), \
  $(call cudasep.exists,$1/cudasep)),$1)

# Programs on PATH count only if they belong with this file; a vendored copy may be of another version.
cudasep.tools_on_path = $(shell if program=$$(command -v cudasep) && \
  [ "$$(cudasep --makefile)" -ef $(call cudasep.quote,$(cudasep.self)) ]; then dirname "$$program"; fi)

ifneq ($(strip $(CUDASEP_BIN)),)
cudasep.bin := $(or $(call cudasep.with_tools,$(CUDASEP_BIN)),$(call cudasep.fail,CUDASEP_BIN, \
  '$(CUDASEP_BIN)' lacks one of cudasep and cudasep-cc and cudasep-link))
else
cudasep.bin := $(or $(call cudasep.with_tools,$(cudasep.home)/../bin),$(cudasep.tools_on_path))
endif

ifeq ($(cudasep.bin),)
ifeq ($(call cudasep.exists,$(cudasep.home)/../src/link),)
$(call cudasep.fail,CUDASEP_BIN,neither cudasep's programs nor their sources are beside $(cudasep.self); set this variable \
  to the programs' folder)
endif
# They run here, so a cross compiler and the project's flags are not for them. They make the rules, so they are built at once.
CC_FOR_BUILD     ?= cc
CFLAGS_FOR_BUILD ?= -O2
cudasep.bin := $(cudasep.state)tools/build/bin
cudasep.build_tools := sh $(call cudasep.quote,$(cudasep.home)/cudasep/build-tools) $(call cudasep.quote,$(MAKE)) \
  $(cudasep.state)tools $(foreach cudasep.name,CC CPPFLAGS CFLAGS LDFLAGS PKG_CONFIG PKG_CONFIG_PATH, \
  $(cudasep.name)=$(call cudasep.quote,$($(cudasep.name)_FOR_BUILD)))
$(shell $(cudasep.build_tools) >&2)
ifneq ($(.SHELLSTATUS),0)
$(call cudasep.fail,CUDASEP_BIN,cannot build cudasep's programs; see the errors above or set this variable to ready ones)
endif
# For `make clean all`.
$(addprefix $(cudasep.bin)/,cudasep cudasep-cc cudasep-link): ; @$(cudasep.build_tools)
endif

# Prerequisites of whatever runs them, and the commands, for hand-written rules too.
CUDASEP_TOOLS := $(foreach cudasep.name,cudasep cudasep-cc cudasep-link,$(call cudasep.escape_spaces,$(cudasep.bin))/$(cudasep.name))
cudasep.nvcc_option := $(if $(strip $(CUDASEP_NVCC)),--cudasep-nvcc=$(call cudasep.shell_word,$(strip $(CUDASEP_NVCC))))
CUDASEP_AUDIT := $(call cudasep.shell_word,$(cudasep.bin)/cudasep)
CUDASEP_CC    := $(call cudasep.shell_word,$(cudasep.bin)/cudasep-cc) $(cudasep.nvcc_option)
CUDASEP_LINK  := $(call cudasep.shell_word,$(cudasep.bin)/cudasep-link) $(cudasep.nvcc_option)
