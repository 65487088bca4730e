# The goals. None has a recipe under its own name, so a project can add prerequisites and a recipe.

cudasep.goals := check clean help install uninstall
.PHONY: all $(cudasep.goals) $(addprefix cudasep-,$(cudasep.goals))
all: $(if $(cudasep.toolchain),$(CUDASEP_OUTPUTS))
$(cudasep.goals): %: cudasep-%

define cudasep.check_line
@$(call cudasep.announce,CHECK,$(firstword $(cudasep.process.$1))$(if $(word 2,$(cudasep.process.$1)), and others))
$(cudasep.quiet)$(CUDASEP_AUDIT) check $(CUDASEP_CHECKFLAGS) $(cudasep.process.$1)

endef
cudasep-check: $(if $(cudasep.toolchain),$(CUDASEP_OUTPUTS) $(CUDASEP_TOOLS))
	$(call cudasep.map,cudasep.check_line,$(cudasep.processes))

cudasep.destination = $(call cudasep.quote,$(DESTDIR)$(PREFIX)/$1)
cudasep.prefix_line = $(call cudasep.quote,prefix=$(subst $(cudasep.hash),\$(cudasep.hash),$(call cudasep.escape_spaces,$(PREFIX))))
define cudasep.install_line
@$(call cudasep.announce,INSTALL,$(DESTDIR)$(PREFIX)/$1)
$(cudasep.quiet)mkdir -p $(call cudasep.destination,$(dir $1)) && $(if $(cudasep.package.$1),printf '%s\n' \
  $(cudasep.prefix_line) $(cudasep.package.$1) | )$(cudasep.installer.$1) $(call cudasep.destination,$1)

endef
define cudasep.uninstall_line
$(cudasep.quiet)$(call cudasep.announce,RM,$(DESTDIR)$(PREFIX)/$1) && rm -f $(call cudasep.destination,$1)

endef
cudasep-install:
	$(call cudasep.map,cudasep.install_line,$(cudasep.installed))
cudasep-uninstall:
	$(call cudasep.map,cudasep.uninstall_line,$(cudasep.installed))

compile_commands.json: cudasep-force
	@$(call cudasep.write,$@.new,$(cudasep.database))$(call cudasep.announce,GEN,$@)
	@mv $@.new $@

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

cudasep.help_line = $(cudasep.newline)  $1: $($1_OUTPUT)
define cudasep.help
Goals
  all                    build every target (the default)
  NAME                   build one target
  check                  look for registration and binding faults in the outputs; needs no GPU
  install, uninstall     under PREFIX ($(PREFIX)) and DESTDIR
  compile_commands.json  for editors
  clean                  remove what was built
Targets$(call cudasep.map,cudasep.help_line,$(cudasep.targets))
Switches
  V=1                    print each command
  CUDASEP_ARCHS=LIST     architectures, or native (now: $(or $(cudasep.archs),$(CUDASEP_GENCODE)))
  CUDASEP_NVCC=PATH      the toolkit (now: $(cudasep.nvcc), CUDA $(CUDASEP_CUDA_VERSION))
  CUDASEP_RUNTIME=static link the CUDA runtime statically
  CUDASEP_ROLE=joined    let device code cross the libraries
  CUDASEP_INCREMENTAL=1  redo only what an edit touched
  CUDASEP_DEBUG=1        -g -G
  CUDASEP_LINEINFO=1     -lineinfo
  CUDASEP_LTO=1          link-time optimization of device code
  CUDASEP_COMPRESS=1     smaller images, and a slower first call
  CUDASEP_LAUNCHER=NAME  ccache or sccache
  CUDASEP_BUILD=DIR      where the outputs go (now: $(CUDASEP_BUILD))
endef
cudasep-help:
	@:$(info $(cudasep.help))
