# Finds cudasep's three programs, or builds them from the checkout that this file is in.

# $(call cudasep.with_tools,FOLDER): FOLDER, if the programs are in it.
cudasep.with_tools = $(if $(and $(call cudasep.exists,$1/cudasep-cc),$(call cudasep.exists,$1/cudasep-link), \
  $(call cudasep.exists,$1/cudasep)),$1)

# Programs on PATH count only if they belong with this file; a vendored copy may be of another version.
cudasep.tools_on_path = $(shell if program=$$(command -v cudasep) && \
  [ "$$(cudasep --makefile)" -ef $(call cudasep.quote,$(cudasep.self)) ]; then dirname "$$program"; fi)

ifneq ($(strip $(CUDASEP_BIN)),)
cudasep.bin := $(or $(call cudasep.with_tools,$(CUDASEP_BIN)),$(call cudasep.fail,CUDASEP_BIN,$(strip \
  '$(CUDASEP_BIN)' lacks one of cudasep and cudasep-cc and cudasep-link)))
else
cudasep.bin := $(or $(call cudasep.with_tools,$(cudasep.home)/../bin),$(cudasep.tools_on_path))
endif

ifeq ($(cudasep.bin),)
cudasep.root := $(cudasep.home)/..
$(call cudasep.refuse,$(if $(call cudasep.exists,$(cudasep.root)/src/link),,none),CUDASEP_BIN, \
  neither cudasep's programs nor their sources are beside $(cudasep.self); set this variable to the programs' folder)

# They run here, so a cross compiler and the project's flags are not for them.
CC_FOR_BUILD     ?= cc
CFLAGS_FOR_BUILD ?= -O2
cudasep.bin := $(cudasep.out)tools/bin
cudasep.rule_root := $(call cudasep.escape_spaces,$(cudasep.root))
# Where the checkout's own set-up puts libelf when the system has none.
cudasep.libelf := $(if $(call cudasep.exists,$(cudasep.root)/.deps/libelf),$(if $(filter /%,$(firstword \
  $(cudasep.root))),,$(CURDIR)/)$(cudasep.root)/.deps/libelf)

# $(call cudasep.names_in,FOLDER OF src,PATTERN): the checkout's own path may hold spaces.
cudasep.names_in = $(addprefix $1/,$(filter $2,$(notdir $(wildcard $(cudasep.rule_root)/src/$1/*))))
cudasep.tool_folders := base format stored device host analysis policy link audit cmd \
  $(addprefix link/,cmdline resolve plan nvidia compile rewrite host) $(addprefix audit/,code load checks report)
cudasep.tool_objects := $(patsubst %.c,$(cudasep.out)tools/%.o,$(addprefix runtime/,texts.c map.c joined_record.c joined_set.c) \
  $(call cudasep.map,cudasep.names_in,$(cudasep.tool_folders),%.c))
cudasep.tool_source = src/$(patsubst $(cudasep.out)tools/%.o,%.c,$1)
cudasep.tool_flags := -std=c11 -D_GNU_SOURCE -I$(call cudasep.shell_word,$(cudasep.root)/src) \
  -DCUDASEP_VERSION='"$(call cudasep.contents,$(cudasep.root)/VERSION)"' \
  $(if $(cudasep.libelf),-idirafter $(call cudasep.quote,$(cudasep.libelf)/include)) \
  $(CPPFLAGS_FOR_BUILD) $(CFLAGS_FOR_BUILD)
cudasep.tool_libraries := $(if $(cudasep.libelf),-L$(call cudasep.quote,$(cudasep.libelf)/lib) \
  -Xlinker -rpath=$(call cudasep.quote,$(cudasep.libelf)/lib)) $(LDFLAGS_FOR_BUILD) \
  -lelf -l:libzstd.so.1 -l:liblz4.so.1 -l:libxxhash.so.0 -l:libstdc++.so.6

cudasep.compile_tool = $(call cudasep.step,HOSTCC,$1,$(cudasep.rule_root)/$(call cudasep.tool_source,$1) \
  $(cudasep.rule_root)/src/*/*.h $(cudasep.rule_root)/src/*/*/*.h, \
  $(CC_FOR_BUILD) $(cudasep.tool_flags) -c \
  $(call cudasep.shell_word,$(cudasep.root)/$(call cudasep.tool_source,$1)) -o $1)
cudasep.link_tool = $(call cudasep.step,HOSTLD,$(cudasep.bin)/$1,$2,$(CC_FOR_BUILD) $(CFLAGS_FOR_BUILD) $2 \
  $(cudasep.tool_libraries) -o $(cudasep.bin)/$1)

$(call cudasep.map,cudasep.compile_tool,$(cudasep.tool_objects))
cudasep.tool_library := $(filter-out %_main.o,$(cudasep.tool_objects))
$(call cudasep.link_tool,cudasep,$(cudasep.out)tools/cmd/cudasep_main.o $(cudasep.tool_library))
$(call cudasep.link_tool,cudasep-cc,$(cudasep.out)tools/cmd/cc_main.o $(cudasep.tool_library))
$(call cudasep.link_tool,cudasep-link,$(cudasep.out)tools/cmd/link_main.o $(cudasep.tool_library))
endif

# Prerequisites of whatever runs them, and the commands, for hand-written rules too.
CUDASEP_TOOLS := $(foreach cudasep.name,cudasep cudasep-cc cudasep-link, \
  $(call cudasep.escape_spaces,$(cudasep.bin))/$(cudasep.name))
cudasep.nvcc_option := $(if $(strip $(CUDASEP_NVCC)),--cudasep-nvcc=$(call cudasep.shell_word,$(cudasep.nvcc)))
CUDASEP_AUDIT := $(call cudasep.shell_word,$(cudasep.bin)/cudasep)
CUDASEP_CC    := $(call cudasep.shell_word,$(cudasep.bin)/cudasep-cc) $(cudasep.nvcc_option)
CUDASEP_LINK  := $(call cudasep.shell_word,$(cudasep.bin)/cudasep-link) $(cudasep.nvcc_option)
