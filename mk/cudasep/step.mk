# A step makes one file with one command, and runs again when that command changes.
# The command of each finished step is kept in BUILD/.cudasep/, which is also how `clean` knows what to remove.

cudasep.state := $(cudasep.out).cudasep/
# $(call cudasep.state_of,OUTPUT): OUTPUT's record is this with .cmd, its list of headers this with .d.
cudasep.state_of = $(patsubst $(cudasep.out)%,$(cudasep.state)%,$1)

cudasep.make_options := $(firstword -$(MAKEFLAGS))
cudasep.dry_run := $(call cudasep.found,n q t,$(cudasep.make_options))
cudasep.short := $(if $(cudasep.verbose)$(call cudasep.found,n s,$(cudasep.make_options)),,yes)

# What goes around a step's command, by label, and is no reason to run it again. "+" hands over the
# jobserver, but Make would also run such a line under -n.
cudasep.before.DLINK := $(if $(cudasep.dry_run),,+)
cudasep.before.LINK  := $(cudasep.before.DLINK)
cudasep.before.SEAL  := $(cudasep.before.DLINK)
cudasep.before.CC     = $(CUDASEP_LAUNCHER)
cudasep.before.CXX    = $(CUDASEP_LAUNCHER)
# The source is left to Make, which may find it through VPATH.
cudasep.after.CC   = $<
cudasep.after.CXX  = $<
cudasep.after.NVCC = $<

# $(call cudasep.announce,LABEL,FILE): a shell command.
cudasep.announce = $(if $(cudasep.short),printf '  %-7s %s\n' $1 $(call cudasep.shell_word,$2),:)
cudasep.quiet := $(if $(cudasep.verbose),,@)

# $(call cudasep.contents,FILE): Make 4.3 sometimes keeps the last newline.
cudasep.contents = $(subst $(cudasep.newline),,$(file <$1))
cudasep.record = $(cudasep.toolchain) $(cudasep.command.$1)

# The record is emptied first and written last, so a step that was cut short runs again.
define cudasep.recipe
@mkdir -p $(@D) $(dir $(call cudasep.state_of,$@)) && : > $(call cudasep.state_of,$@).cmd && rm -f $@ && \
  $(call cudasep.announce,$(cudasep.label.$@),$@)
$(cudasep.quiet)$(cudasep.before.$(cudasep.label.$@)) $(cudasep.command.$@) $(cudasep.after.$(cudasep.label.$@))
@printf '%s\n' $(call cudasep.quote,$(call cudasep.record,$@)) > $(call cudasep.state_of,$@).cmd
endef

# $(call cudasep.step,LABEL,OUTPUT,PREREQUISITES,COMMAND)
cudasep.step = $(call cudasep.apply,cudasep.step_rules,$(strip $1),$(strip $2),$3,$4)
define cudasep.step_rules
cudasep.label.$3 := $2
cudasep.command.$3 := $5
$3: $4 ; $(cudasep.recipe)
ifeq ($(call cudasep.contents,$(call cudasep.state_of,$3).cmd),$(call cudasep.record,$3))
# Not `include`, which would have Make search for a rule for each of these files.
$(if $(value cudasep.after.$2),$(eval $(file <$(call cudasep.state_of,$3).d)))
else
$3: cudasep-force
endif
endef

# $(call cudasep.depfile_flags,OUTPUT)
cudasep.depfile_flags = -MD -MP -MT $1 -MF $(call cudasep.state_of,$1).d

# $(call cudasep.write,FILE,TEXT): in a recipe. $(file) by itself would write under -n too.
cudasep.write = $(if $(cudasep.dry_run),,$(file >$1,$2))

# $(call cudasep.argument_file,NAME,WORDS): the path of a file that holds WORDS and changes only when they do.
# A long list of objects would pass the system's limit on one command.
cudasep.argument_file = $(call cudasep.apply,cudasep.argument_rules,$(cudasep.state)$1.args,$(strip $2))$(cudasep.state)$1.args
define cudasep.argument_rules
cudasep.arguments.$2 := $3
$2: | $(cudasep.state) ; @$(call cudasep.write,$@,$(cudasep.arguments.$@))touch $@
ifneq ($(call cudasep.contents,$2),$3)
$2: cudasep-force
endif
endef

$(cudasep.state): ; @mkdir -p $@
.PHONY: cudasep-force
