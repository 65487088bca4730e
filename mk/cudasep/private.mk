# Which inputs of a link are also in another library. Their host data describes one library's device
# state (a flag that says "uploaded", say), so each library needs its own copy.

cudasep.linked_targets := $(cudasep.SHARED) $(cudasep.PLUGINS) $(cudasep.PROGRAMS)

# links.NODE: the linked targets that NODE's objects end up in.
define cudasep.note_links
cudasep.links.$1 := $1
$(foreach cudasep.name,$(cudasep.held.$1),$(call cudasep.add,cudasep.links.$(cudasep.name),$1))
endef
$(call cudasep.each,cudasep.note_links,$(cudasep.linked_targets))

# holders.INPUT: the linked targets that hold the object, or any part of the archive.
cudasep.object_holders = $(call cudasep.gather,links,$(cudasep.listers.$(cudasep.identity.$1)))
cudasep.repeated_objects = $(foreach cudasep.object_file,$(cudasep.objects.$1), \
  $(if $(word 2,$(cudasep.listers.$(cudasep.identity.$(cudasep.object_file)))),$(cudasep.object_file)))
cudasep.archive_holders = $(or $(cudasep.holders.$1),$(call cudasep.set,cudasep.holders.$1,$(sort $(cudasep.links.$1) \
  $(call cudasep.map,cudasep.object_holders,$(call cudasep.repeated_objects,$1))))$(cudasep.holders.$1))

# $(call cudasep.rivals,TARGET,HOLDERS): those that can be in one process with TARGET and have another device link.
# Any program can open a plugin; a library meets only the programs that use it.
cudasep.rivals = $(strip $(filter-out $1 $(cudasep.MEMBERS.$(cudasep.group.$1)) $(cudasep.PROGRAMS),$2) \
  $(if $(filter PROGRAMS,$(cudasep.kind.$1)),,$(foreach cudasep.program,$(filter $(cudasep.PROGRAMS),$2), \
    $(filter PLUGINS,$(cudasep.kind.$1)) $(filter $1,$(cudasep.libraries.$(cudasep.program))))))

# $(call cudasep.wants_private,VARIABLE,VALUE)
cudasep.wants_private = $(call cudasep.switch,$1_PRIVATE_DATA,$(or $(strip $2),1))
cudasep.private_object = $(if $(and $(call cudasep.rivals,$2,$(call cudasep.object_holders,$1)),$(call \
  cudasep.wants_private,$(cudasep.source.$1),$(call cudasep.file_setting,$(cudasep.source.$1),PRIVATE_DATA))),$1)
cudasep.private_archive = $(if $(and $(call cudasep.rivals,$2,$(call cudasep.archive_holders,$1)),$(call \
  cudasep.wants_private,$1,$(call cudasep.setting,$1_PRIVATE_DATA))),$(cudasep.file.$1))

# $(call cudasep.private_inputs,TARGET,ARCHIVES ON ITS LINE)
cudasep.private_inputs = $(call cudasep.map,cudasep.private_object,$(call cudasep.repeated_objects,$1),$1) \
  $(call cudasep.map,cudasep.private_archive,$2,$1)
