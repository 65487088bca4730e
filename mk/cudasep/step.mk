# A step makes one file with one command, and runs again when that command changes.
# The command of each finished step is kept in BUILD/.cudasep/, which is also how `clean` knows what to remove.

cudasep.state := $(cudasep.out).cudasep/
# $(call cudasep.state_of,OUTPUT): OUTPUT's record is this with .cmd, its list of headers this with .d.
cudasep.state_of = $(patsubst $(cudasep.out)%,$(cudasep.state)%,$1)

# For recipes only: while Makefiles are read, a project's own additions leave MAKEFLAGS in another form.
cudasep.make_options = $(firstword -$(MAKEFLAGS))
cudasep.dry_run = $(call cudasep.found,n q t,$(cudasep.make_options))
cudasep.short = $(if $(cudasep.verbose)$(call cudasep.found,n s,$(cudasep.make_options)),,yes)

# What goes before a step's command, by label, and is no reason to run it again. "+" hands over the
# jobserver, but Make would also run such a line under -n.
cudasep.before.DLINK = $(if $(cudasep.dry_run),,+)
cudasep.before.LINK  = $(cudasep.before.DLINK)
cudasep.before.SEAL  = $(cudasep.before.DLINK)
cudasep.before.CC    = $(CUDASEP_LAUNCHER)
cudasep.before.CXX   = $(CUDASEP_LAUNCHER)

# $(call cudasep.compiles,LABEL): such a step lists its headers, and gets its source from Make, which knows VPATH.
cudasep.compiles = $(filter CC CXX NVCC,$1)
cudasep.compiling = $(call cudasep.compiles,$(cudasep.label.$@))

# $(call cudasep.announce,LABEL,FILE): a shell command.
cudasep.announce = $(if $(cudasep.short),printf '  %-7s %s\n' $1 $(call cudasep.shell_word,$2),:)
cudasep.quiet := $(if $(cudasep.verbose),,@)

# $(call cudasep.contents,FILE): Make 4.3 sometimes keeps the last newline.
cudasep.contents = $(subst $(cudasep.newline),,$(file <$1))
cudasep.record = $(cudasep.toolchain) $(cudasep.command.$1)

# The record is emptied first and written last, so a step that was cut short runs again.
# The test of $? is for projects that use .ONESHELL.
cudasep.begin = mkdir -p $(@D) $(dir $(call cudasep.state_of,$@)) && : > $(call cudasep.state_of,$@).cmd && rm -f $@
cudasep.finish = $(if $(cudasep.compiling),$(cudasep.trim_headers) $(call cudasep.state_of,$@).d &&) \
  printf '%s\n' $(call cudasep.quote,$(call cudasep.record,$@)) > $(call cudasep.state_of,$@).cmd
define cudasep.recipe
$(if $(cudasep.dry_run),,@$(cudasep.begin) && $(call cudasep.announce,$(cudasep.label.$@),$@))
$(cudasep.quiet)$(cudasep.before.$(cudasep.label.$@)) $(cudasep.command.$@) $(if $(cudasep.compiling),$<)
$(if $(cudasep.dry_run),,@test $$? = 0 && $(cudasep.finish))
endef

# $(call cudasep.step,LABEL,OUTPUT,PREREQUISITES,COMMAND)
# The list of headers is not read with `include`, which would have Make search for a rule to make each list.
cudasep.step = $(eval $(value cudasep.step_rules))
define cudasep.step_rules
cudasep.label.$2 := $1
cudasep.command.$2 := $(call cudasep.restore,$4)
$2: $3 ; $(cudasep.recipe)
ifeq ($(call cudasep.contents,$(call cudasep.state_of,$2).cmd),$(call cudasep.record,$2))
$(if $(call cudasep.compiles,$1),$(eval $(file <$(call cudasep.state_of,$2).d)))
else
$2: cudasep-force
endif
endef

# $(call cudasep.depfile_flags,OUTPUT)
cudasep.depfile_flags = -MD -MP -MT $1 -MF $(call cudasep.state_of,$1).d
# A CUDA source includes about 300 headers of the toolkit and the system, and reading those lists would be most
# of a build with nothing to do. -MMD drops too much: -isystem folders, and what a vendored CCCL includes.
# nvcc, unlike gcc, writes # and $ in a path unescaped.
cudasep.trim_headers = sed -i $(if $(filter NVCC,$(cudasep.label.$@)),-e 's/[$(cudasep.hash)]/\\&/g; s/[$$]/&&/g') \
  $(foreach cudasep.folder,$(cudasep.system_includes),-e 's:\(^\| \)$(cudasep.folder)/[^ ]*::g') -e '/^ *\\$$/d'

# $(call cudasep.write,FILE,TEXT): in a recipe. $(file) by itself would write under -n too.
cudasep.write = $(if $(cudasep.dry_run),,$(file >$1,$2))

# $(call cudasep.arguments,NAME,WORDS): WORDS, or @FILE for a list that could pass the system's limit on a command.
# The file changes only when the words do; $(call cudasep.argument_file,ARGUMENTS) names it as a prerequisite.
cudasep.arguments = $(if $(word 200,$2),@$(call cudasep.argument_step,$(cudasep.state)$1.args,$(strip $2)),$2)
cudasep.argument_file = $(patsubst @%,%,$(filter @%,$1))
cudasep.argument_step = $1$(eval $(value cudasep.argument_rules))
define cudasep.argument_rules
cudasep.words.$1 := $2
$1: | $(cudasep.state) ; @$(call cudasep.write,$@,$(cudasep.words.$@))touch $@
ifneq ($(call cudasep.contents,$1),$2)
$1: cudasep-force
endif
endef

# $(call cudasep.named_files,FLAGS): the files that a link reads through its flags, as prerequisites.
cudasep.named_files = $(wildcard $(call cudasep.plain_words,$(filter-out -%,$(filter %.a %.o %.so,$1)) \
  $(call cudasep.version_scripts,$(subst --version-script ,--version-script=,$(subst $(cudasep.comma), ,$1)))))
cudasep.version_scripts = $(patsubst --version-script=%,%,$(filter --version-script=%,$1))

$(cudasep.state): ; @mkdir -p $@
.PHONY: cudasep-force
