# A group is a set of joined libraries that load together. Each member depends on the hub, a library that depends
# on them all. The hub is linked last, and stores their image.

# Hidden members would each have the host data of their common code, beside one copy of its device state.
cudasep.device_inputs = $(filter %.cu,$(cudasep.SOURCES.$1)) $(call cudasep.device_archives,$1)
cudasep.refuse_common = $(call cudasep.refuse,$1,$2_VISIBILITY,'$2' is hidden and has $(firstword $1) in common with \
  another member; put that in one member and name it in the others' _USES)
cudasep.validate_hidden = $(call cudasep.refuse_common,$(filter $(call cudasep.device_inputs,$1), \
  $(call cudasep.map,cudasep.device_inputs,$(filter-out $1,$(cudasep.MEMBERS.$2)))),$1)

define cudasep.link_group
$(call cudasep.map,cudasep.validate_hidden,$(call cudasep.having,hidden,$(cudasep.MEMBERS.$1)),$1)
cudasep.its_members := $(call cudasep.files,$(call cudasep.unique,$(cudasep.MEMBERS.$1)))
# This device link holds no module. It hands the group's flags to the link that makes the image.
$(call cudasep.device_step,DLINK,$(call cudasep.dlink_object,$1),$1,-dlink -Xcompiler -fPIC,,,,$(firstword $(cudasep.its_members)))
$(call cudasep.host_step,$1,--cudasep-role=joined $(cudasep.group_options.$1) --cudasep-store-image,, \
  $(call cudasep.dlink_object,$1) $(call cudasep.always_needed,$(cudasep.its_members)))
endef
$(call cudasep.each,cudasep.link_group,$(cudasep.GROUPS))

# $(call cudasep.with_group,NODES): the nodes, and the hubs that load with them.
cudasep.with_group = $(sort $1 $(call cudasep.gather,group,$1))

# ld follows each member to its hub when it links a program.
define cudasep.wait_for_hubs
$(cudasep.file.$1): | $(call cudasep.files,$(call cudasep.with_group,$(cudasep.libraries.$1)))
endef
$(call cudasep.each,cudasep.wait_for_hubs,$(cudasep.PROGRAMS))
