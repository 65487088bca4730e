# A group is one device link for several shared libraries. The image lies in a hub library, and the members
# keep their host code. The image registers once every member has called in, so the hub and the members
# name each other as dependencies: loading any one of them loads all.

# $(call cudasep.group_role,ROLE,GROUP)
cudasep.group_role = --cudasep-role=$1 --cudasep-symbol-prefix=$(call cudasep.prefix,$2)

# $(call cudasep.device_inputs,MEMBER): from these, cudasep-link decides what moves to the hub.
cudasep.device_inputs = $(cudasep.modules.$1) $(call cudasep.files,$(call cudasep.device_archives,$1))
cudasep.member_options = --cudasep-member=$(call cudasep.soname,$1) \
  $(addprefix --cudasep-member-input=,$(call cudasep.device_inputs,$1)) \
  $(call cudasep.data_options,$1,$(call cudasep.device_archives,$1))

# Archives that are inside other libraries stay there.
define cudasep.link_member
$(call cudasep.target_host_step,$1,$(call cudasep.group_role,member,$(cudasep.group.$1)), \
  $(call cudasep.gather,EXPORTS,$1 $(cudasep.held.$1)),, \
  $(filter-out $(call cudasep.fallback_archives,$1),$(cudasep.libraries.$1)))
endef

# The hub's references to its members cannot be resolved yet, whatever LDFLAGS says of undefined symbols.
cudasep.hub_flags := -Wl,--unresolved-symbols=ignore-all
# $(call cudasep.hub_exports,GROUP): hidden members must still reach the host code that moved out of them.
cudasep.hub_exports = $(or $(cudasep.EXPORTS.$1),$(if $(call cudasep.having,hidden,$(cudasep.its_members) $(cudasep.archives)),*))

define cudasep.link_group
cudasep.its_members := $(call cudasep.unique,$(cudasep.MEMBERS.$1))
cudasep.its_modules := $(call cudasep.merge,modules,$(cudasep.its_members))
cudasep.archives := $(call cudasep.having,open,$(call cudasep.merge,held,$(cudasep.its_members)))

$(call cudasep.dlink_step,$1,$(cudasep.its_members),$(cudasep.its_modules),$(cudasep.archives))
$(call cudasep.real_file,$1): $(cudasep.its_modules) $(call cudasep.files,$(cudasep.archives))
$(call cudasep.host_step,$1,$(call cudasep.group_role,hub,$1),$(call cudasep.hub_exports,$1), \
  $(call cudasep.dlink_object,$1) $(call cudasep.map,cudasep.member_options,$(cudasep.its_members)), \
  $(cudasep.hub_flags), \
  $(call cudasep.as_needed,$(call cudasep.searched_libraries,$(cudasep.its_members) $(cudasep.archives))))
$(call cudasep.each,cudasep.link_member,$(cudasep.its_members))
endef

# Joined members need only to be loaded together.
define cudasep.link_joined_group
$(call cudasep.host_step,$1,--cudasep-role=joined,, \
  $(addprefix --cudasep-member=,$(call cudasep.map,cudasep.soname,$(call cudasep.unique,$(cudasep.MEMBERS.$1)))))
endef

$(call cudasep.each,cudasep.link_group,$(filter-out $(cudasep.joined_targets),$(cudasep.GROUPS)))
$(call cudasep.each,cudasep.link_joined_group,$(filter $(cudasep.joined_targets),$(cudasep.GROUPS)))

# $(call cudasep.with_group,NODES): the nodes, and the members that load with them.
cudasep.with_group = $(sort $1 $(call cudasep.gather,MEMBERS,$1))

# ld follows the hub to every member when it links a program.
define cudasep.wait_for_members
$(cudasep.file.$1): | $(call cudasep.files,$(call cudasep.with_group,$(cudasep.libraries.$1)))
endef
$(call cudasep.each,cudasep.wait_for_members,$(cudasep.PROGRAMS))
