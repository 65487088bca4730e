# _PRIVATE_DATA, which overrules cudasep-link's own choice for the host data of a source or an archive.

cudasep.linked_targets := $(cudasep.SHARED) $(cudasep.PLUGINS) $(cudasep.PROGRAMS)

# $(call cudasep.data_option,NAME,VALUE OF NAME_PRIVATE_DATA,FILE)
cudasep.data_option = $(if $(strip $2), \
  --cudasep-$(if $(call cudasep.switch,$1_PRIVATE_DATA,$(strip $2)),private,share-file)=$3)
cudasep.object_data_option = $(if $(cudasep.has_settings.$(cudasep.identity.$1)), \
  $(call cudasep.data_option,$(cudasep.source.$1),$(call cudasep.file_setting,$(cudasep.source.$1),PRIVATE_DATA),$1))
cudasep.archive_data_option = $(call cudasep.data_option,$1,$(call cudasep.setting,$1_PRIVATE_DATA),$(cudasep.file.$1))

# $(call cudasep.data_options,TARGET,ARCHIVES ON ITS LINE)
cudasep.data_options = $(call cudasep.map,cudasep.object_data_option,$(cudasep.objects.$1)) \
  $(call cudasep.map,cudasep.archive_data_option,$2)
