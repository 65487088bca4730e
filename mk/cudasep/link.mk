# Archives, and the targets that have a device link of their own: shared libraries, plugins and programs.

# $(call cudasep.unexported,TARGET): a hidden library does not export the archives that it merely uses.
cudasep.unexported = $(if $(cudasep.hidden.$1),$(addprefix -Wl$(cudasep.comma)--exclude-libs=,$(notdir \
  $(call cudasep.files,$(filter-out $(cudasep.whole.$1) $(call cudasep.having,hidden,$(cudasep.held.$1)), \
  $(cudasep.held.$1))))))

# $(call cudasep.exports,TARGET): a library exports what its archives list, too.
cudasep.exports = $(call cudasep.gather,EXPORTS,$1 $(if $(filter PROGRAMS,$(cudasep.kind.$1)),,$(cudasep.held.$1)))

# $(call cudasep.member_options,GROUP OR NOTHING)
cudasep.member_options = $(if $1,$(cudasep.group_options.$1) --cudasep-member=$(call cudasep.soname,$1))

define cudasep.link_target
cudasep.archives := $(call cudasep.device_archives,$1)
ifeq ($(cudasep.modules.$1)$(cudasep.archives),)
# Host code needs no device link, unless it takes a vendor's archive, which has code for every architecture.
$(call cudasep.dlink_step,$1,$1)
cudasep.device_link := $(if $(call cudasep.found,_static .a,$(call cudasep.searched_libraries,$1 $(cudasep.held.$1))), \
  $(call cudasep.dlink_object,$1))
else
$(call cudasep.dlink_step,$1,$1,$(cudasep.modules.$1),$(cudasep.archives), \
  $(call cudasep.fallback_archives,$1),$(call cudasep.shared_libraries,$1))
cudasep.device_link := $(call cudasep.dlink_object,$1)
endif
$(call cudasep.target_host_step,$1,$(addprefix --cudasep-role=,$(cudasep.role.$1)) \
  $(addprefix --cudasep-symbol-prefix=,$(cudasep.SYMBOL_PREFIX.$1)) $(call cudasep.member_options,$(cudasep.group.$1)), \
  $(call cudasep.exports,$1),$(cudasep.device_link),$(cudasep.libraries.$1),$(call cudasep.unexported,$1))
endef

# $(call cudasep.outermost,TARGET): the archives that it takes whole, but for those inside another of them.
cudasep.outermost = $(filter-out $(call cudasep.inside,$(cudasep.whole.$1)),$(cudasep.whole.$1))
# $(call cudasep.merge_archives,ARCHIVE,OTHERS): ar does this only in a script, whose syntax has no room for every
# file's name. So it is given links to them.
cudasep.merge_archives = (folder=$$(mktemp -d) && trap 'rm -r "$$folder"' EXIT && cp $1 "$$folder/all.a" && \
  for other in $2; do ln -sf "$$(realpath $$other)" "$$folder/other.a" && \
  (cd "$$folder" && printf '%s\n' 'OPEN all.a' 'ADDLIB other.a' SAVE END | $(AR) -MD) || exit; done && cp "$$folder/all.a" $1)

# "q" keeps two members of one name; "D" leaves out dates.
define cudasep.archive_target
ifeq ($(cudasep.sealed.$1),)
cudasep.list := $(call cudasep.arguments,$1.host,$(cudasep.objects.$1))
cudasep.archives := $(call cudasep.files,$(call cudasep.outermost,$1))
$(call cudasep.step,AR,$(cudasep.file.$1), \
  $(cudasep.objects.$1) $(call cudasep.argument_file,$(cudasep.list)) $(cudasep.archives), \
  $(AR) qcsD $(cudasep.file.$1) $(cudasep.list) \
  $(if $(cudasep.archives),&& $(call cudasep.merge_archives,$(cudasep.file.$1),$(cudasep.archives))))
else
cudasep.archives := $(call cudasep.device_archives,$1)
$(call cudasep.device_step,SEAL,$(cudasep.file.$1),$1, \
  -lib --cudasep-seal --cudasep-symbol-prefix=$(call cudasep.prefix,$1), \
  $(cudasep.objects.$1) $(call cudasep.map,cudasep.library_input,$(call cudasep.wholes_first,$(cudasep.archives),$1),$1), \
  $1 $(cudasep.archives))
endif
$(cudasep.file.$1): | $(call cudasep.files,$(cudasep.first.$1))
endef

$(call cudasep.each,cudasep.archive_target,$(cudasep.STATIC))
$(call cudasep.each,cudasep.link_target,$(cudasep.linked_targets))
