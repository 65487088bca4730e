# The recipe of a step (src/make/rules.h), which makes one file with the command in cudasep.command.FILE.

cudasep.state := $(cudasep.out).cudasep/
# With .cmd this is the step's record, and with .d its list of headers.
cudasep.step_state = $(patsubst $(cudasep.out)%,$(cudasep.state)%,$@)

# For recipes only: while Makefiles are read, a project's own additions leave MAKEFLAGS in another form.
cudasep.make_options = $(firstword -$(MAKEFLAGS))
cudasep.dry_run = $(call cudasep.found,n q t,$(cudasep.make_options))
cudasep.quiet := $(if $(filter-out 0,$(V)),,@)

# $(call cudasep.announce,LABEL,FILE): a shell command.
cudasep.announce = $(if $(and $(cudasep.quiet),$(if $(call cudasep.found,n s,$(cudasep.make_options)),,yes)),printf \
  '  %-7s %s\n' $1 $(call cudasep.shell_word,$2),:)

# What goes before the command, and is no reason to run it again. "+" hands over the jobserver, but Make would also run
# such a line under -n.
cudasep.before = $(if $(filter CC CXX,$(cudasep.label.$@)),$(CUDASEP_LAUNCHER),$(if \
  $(cudasep.dry_run)$(filter-out DLINK LINK SEAL,$(cudasep.label.$@)),,+))
cudasep.compiling = $(filter CC CXX NVCC,$(cudasep.label.$@))

# A CUDA source includes about 300 headers of the toolkit and the system, and reading those lists would be most
# of a build with nothing to do. -MMD drops too much: -isystem folders, and what a vendored CCCL includes.
# nvcc, unlike gcc, writes # and $ in a path unescaped.
cudasep.trim_headers = sed -i $(if $(filter NVCC,$(cudasep.label.$@)),-e 's/[$(cudasep.hash)]/\\&/g; s/[$$]/&&/g') \
  $(foreach cudasep.folder,$(cudasep.system_includes),-e 's:\(^\| \)$(cudasep.folder)/[^ ]*::g') -e '/^ *\\$$/d'

# The record is emptied first and written last, so a step that was cut short runs again.
# The test of $? is for projects that use .ONESHELL.
cudasep.begin = mkdir -p $(@D) $(dir $(cudasep.step_state)) && : > $(cudasep.step_state).cmd && rm -f $@
cudasep.finish = $(if $(cudasep.compiling),$(cudasep.trim_headers) $(cudasep.step_state).d &&) \
  printf '%s\n' $(call cudasep.quote,$(cudasep.toolchain) $(cudasep.command.$@)) > $(cudasep.step_state).cmd
define cudasep.recipe
$(if $(cudasep.dry_run),,@$(cudasep.begin) && $(call cudasep.announce,$(cudasep.label.$@),$@))
$(cudasep.quiet)$(cudasep.before) $(cudasep.command.$@) $(if $(cudasep.compiling),$<)
$(if $(cudasep.dry_run),,@test $$? = 0 && $(cudasep.finish))
endef

# $(call cudasep.write,FILE,TEXT): in a recipe. $(file) by itself would write under -n too.
cudasep.write = $(if $(cudasep.dry_run),,$(file >$1,$2))
cudasep.write_words = @$(call cudasep.write,$@,$(cudasep.words.$@))touch $@

$(cudasep.state): ; @mkdir -p $@
.PHONY: cudasep-force
