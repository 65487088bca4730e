# The goals all, check, clean and help, and one goal for each target.
# None has a recipe under its own name, so a project can add prerequisites and a recipe.

.PHONY: all check clean help cudasep-check cudasep-clean cudasep-help
check: cudasep-check
clean: cudasep-clean
help: cudasep-help

CUDASEP_OUTPUTS := $(call cudasep.files,$(cudasep.targets))

ifneq ($(MAKECMDGOALS),clean)
all: $(CUDASEP_OUTPUTS)

define cudasep.target_goal
.PHONY: $1
$1: $(call cudasep.files,$(call cudasep.with_group,$1 $(cudasep.libraries.$1)))
endef
$(call cudasep.each,cudasep.target_goal,$(cudasep.targets))
endif

# $(call cudasep.check_line,TARGETS THAT SHARE A PROCESS)
define cudasep.check_line
@$(call cudasep.announce,CHECK,$(cudasep.file.$(firstword $1))$(if $(word 2,$1), and others))
$(cudasep.quiet)$(CUDASEP_AUDIT) check $(CUDASEP_CHECKFLAGS) $(call cudasep.files,$1)

endef

cudasep.loadable := $(strip $(cudasep.SHARED) $(cudasep.PLUGINS))
cudasep-check: $(CUDASEP_OUTPUTS) $(CUDASEP_TOOLS)
	$(foreach cudasep.target,$(cudasep.PROGRAMS),$(call cudasep.check_line,$(cudasep.target) \
	  $(filter $(cudasep.PLUGINS),$(cudasep.first.$(cudasep.target)))))
	$(if $(cudasep.loadable),$(call cudasep.check_line,$(cudasep.loadable)))

# Only what a step made is removed, since CUDASEP_BUILD may be a folder that holds other things.
cudasep-clean:
	@$(call cudasep.announce,CLEAN,$(CUDASEP_BUILD))
	$(if $(strip $(CUDASEP_CLEAN)),$(cudasep.quiet)rm -rf $(CUDASEP_CLEAN))
	$(cudasep.quiet)if [ -d $(cudasep.state) ]; then \
	  find $(cudasep.state) -name '*.cmd' -printf '$(cudasep.out)%P\n' | sed 's/\.cmd$$//' | xargs rm -f && \
	  find $(cudasep.state) -mindepth 1 -depth -type d -printf '$(cudasep.out)%P\n' | xargs -r rmdir 2> /dev/null; \
	  rm -rf $(cudasep.state); \
	  $(if $(cudasep.out),find $(cudasep.out) -maxdepth 0 -empty -exec rmdir {} + 2> /dev/null;) :; fi

# Under -j, `make clean all` would do both at once.
ifneq ($(and $(filter clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

cudasep.help_line = $(cudasep.newline)  $1: $(cudasep.file.$1)
define cudasep.help
Goals
  all                    build every target (the default)
  NAME                   build one target
  check                  look for registration and binding faults in the outputs; needs no GPU
  install, uninstall     under PREFIX ($(PREFIX)) and DESTDIR
  compile_commands.json  for editors
  clean                  remove what was built
Targets$(foreach cudasep.target,$(cudasep.targets),$(call cudasep.help_line,$(cudasep.target)))
Switches
  V=1                    print each command
  CUDASEP_ARCHS=LIST     architectures, or native (now: $(or $(cudasep.archs),$(CUDASEP_GENCODE)))
  CUDASEP_NVCC=PATH      the toolkit (now: $(cudasep.nvcc), CUDA $(CUDASEP_CUDA_VERSION))
  CUDASEP_RUNTIME=static link the CUDA runtime statically
  CUDASEP_ROLE=joined    let device code cross the libraries
  CUDASEP_INCREMENTAL=1  relink only the device code that an edit touched
  CUDASEP_DEBUG=1        -g -G
  CUDASEP_LINEINFO=1     -lineinfo
  CUDASEP_LTO=1          link-time optimization of device code
  CUDASEP_COMPRESS=1     smaller images, and a slower first call
  CUDASEP_LAUNCHER=NAME  ccache or sccache
  CUDASEP_BUILD=DIR      where the outputs go (now: $(CUDASEP_BUILD))
endef
cudasep-help:
	@:$(info $(cudasep.help))
