# Follows _USES. A node is a target or the path of a prebuilt library. For each node it works out:
#   file       what a link line or a rule names
#   linkable   set for libraries; other targets in _USES are only built first
#   archive    set for archives; open, for those whose device code the next link takes
#   libraries  everything that it links with, in link order
#   held       those of them that are archives reached with no shared library or seal between
#   whole      those of the held ones that are taken whole

# $(call cudasep.file_of.KIND,TARGET)
cudasep.file_of.SHARED   = $(cudasep.out)lib/lib$1.so
cudasep.file_of.GROUPS   = $(cudasep.out)lib/lib$1.so
cudasep.file_of.STATIC   = $(cudasep.out)lib/$(or $(cudasep.FILENAME.$1),lib$1.a)
cudasep.file_of.PLUGINS  = $(cudasep.out)lib/$(or $(cudasep.FILENAME.$1),lib$1.so)
cudasep.file_of.PROGRAMS = $(cudasep.out)bin/$(or $(cudasep.FILENAME.$1),$1)
cudasep.file_of.IMAGES   = $(cudasep.out)lib/$(or $(cudasep.FILENAME.$1),$1.$(or $(cudasep.FORMAT.$1),fatbin))

define cudasep.describe_target
cudasep.file.$1 := $(call cudasep.file_of.$(cudasep.kind.$1),$1)
$(call cudasep.refuse,$(cudasep.maker.$(cudasep.file.$1)),$1_FILENAME, \
  '$1' and '$(cudasep.maker.$(cudasep.file.$1))' would both write $(cudasep.file.$1))
cudasep.maker.$(cudasep.file.$1) := $1
$1_OUTPUT := $(cudasep.file.$1)
cudasep.linkable.$1 := $(filter SHARED STATIC GROUPS,$(cudasep.kind.$1))
cudasep.archive.$1 := $(filter STATIC,$(cudasep.kind.$1))
cudasep.open.$1 := $(if $(cudasep.sealed.$1),,$(cudasep.archive.$1))
endef

define cudasep.describe_prebuilt
cudasep.file.$1 := $1
cudasep.linkable.$1 := yes
cudasep.archive.$1 := $(filter %.a,$1)
cudasep.open.$1 := $(cudasep.archive.$1)
cudasep.with_libraries.$1 := $1
cudasep.with_held.$1 := $(cudasep.archive.$1)
endef

# $(call cudasep.nodes,WORD): a group stands for its members, and the path of a target's output for the target.
cudasep.nodes = $(or $(cudasep.MEMBERS.$1),$(cudasep.maker.$1),$1)

# $(call cudasep.visit,TARGET,TARGETS THAT LED HERE)
cudasep.visit = $(if $(cudasep.visited.$1),,$(eval $(value cudasep.follow)))
define cudasep.follow
$(call cudasep.refuse,$(filter $1,$2),$(lastword $2)_USES, \
  the targets form a cycle: $(subst $(cudasep.space), -> ,$(strip $2 $1)))
cudasep.uses.$1 := $(call cudasep.map,cudasep.nodes,$(cudasep.WHOLE.$1) $(cudasep.USES.$1) \
  $(call cudasep.library_files,$(cudasep.SOURCES.$1)))
$(call cudasep.map,cudasep.visit,$(call cudasep.having,kind,$(cudasep.uses.$1)),$2 $1)
$(call cudasep.each,cudasep.describe_prebuilt,$(call cudasep.library_files,$(cudasep.uses.$1)))
cudasep.visited.$1 := yes

cudasep.linked := $(call cudasep.having,linkable,$(cudasep.uses.$1))
cudasep.first.$1 := $(filter-out $(cudasep.linked),$(cudasep.uses.$1))
cudasep.libraries.$1 := $(call cudasep.merge,with_libraries,$(cudasep.linked))
cudasep.held.$1 := $(call cudasep.merge,with_held,$(cudasep.linked))
cudasep.whole.$1 := $(sort $(call cudasep.map,cudasep.nodes,$(cudasep.WHOLE.$1)) \
  $(call cudasep.gather,whole,$(call cudasep.having,open,$(cudasep.linked))))
cudasep.with_libraries.$1 := $1 $(cudasep.libraries.$1)
cudasep.with_held.$1 := $(if $(cudasep.archive.$1),$1 $(if $(cudasep.open.$1),$(cudasep.held.$1)))
endef

$(call cudasep.each,cudasep.describe_target,$(cudasep.targets))
$(call cudasep.map,cudasep.visit,$(cudasep.targets))

# $(call cudasep.files,NODES)
cudasep.files = $(strip $(call cudasep.gather,file,$1))
# $(call cudasep.device_archives,TARGET): the archives whose device code goes into TARGET's device link.
cudasep.device_archives = $(call cudasep.having,open,$(cudasep.held.$1))
# $(call cudasep.fallback_archives,TARGET): those that it reaches only through a shared library or a seal.
cudasep.fallback_archives = $(filter-out $(cudasep.held.$1),$(call cudasep.having,open,$(cudasep.libraries.$1)))
# $(call cudasep.shared_libraries,TARGET)
cudasep.shared_libraries = $(filter-out $(call cudasep.having,archive,$(cudasep.libraries.$1)),$(cudasep.libraries.$1))

# $(call cudasep.prefix,TARGET): groups and sealed archives must have one, by default their name as an identifier.
cudasep.prefix = $(or $(cudasep.SYMBOL_PREFIX.$1), \
  $(if $(filter $(cudasep.number_patterns),$1),_)$(subst -,_,$(subst .,_,$(subst +,x,$1))))
