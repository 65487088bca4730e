# The goal compile_commands.json, for editors. It names nvcc itself, which is what they know.

# $(call cudasep.json,TEXT)
cudasep.json = "$(subst $(cudasep.tab),\t,$(subst $(cudasep.newline),\n,$(subst ",\",$(subst \,\\,$1))))"

# $(call cudasep.database_entry,OBJECT)
cudasep.database_entry = {"directory": $(call cudasep.json,$(CURDIR)), \
  "file": $(call cudasep.json,$(cudasep.source.$1)), \
  "output": $(call cudasep.json,$1), "command": $(call cudasep.json,$(if $(filter NVCC,$(cudasep.label.$1)),$(call \
  cudasep.shell_word,$(cudasep.nvcc)) )$(call cudasep.restore,$(filter-out --cudasep-%,$(cudasep.flags_of.$1))) -o $1 $(cudasep.source.$1))}

cudasep.compiled = $(call cudasep.having,flags_of,$(sort $(call cudasep.gather,objects,$(cudasep.targets))))
cudasep.database = [$(if $1,$(cudasep.newline)$(call cudasep.database_entry,$(firstword $1))$(foreach \
  cudasep.object_file,$(wordlist 2,$(words $1),$1),$(cudasep.comma)$(cudasep.newline)$(call \
  cudasep.database_entry,$(cudasep.object_file))))$(cudasep.newline)]

compile_commands.json: cudasep-force
	@$(call cudasep.write,$@.new,$(call cudasep.database,$(cudasep.compiled)))$(call cudasep.announce,GEN,$@)
	@mv $@.new $@
