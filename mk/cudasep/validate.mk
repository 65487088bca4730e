# Stops at a mistake in the project's variables, and names the variable.

# $(call cudasep.refuse,CONDITION,VARIABLE,PROBLEM AND CURE)
cudasep.refuse = $(if $(strip $1),$(call cudasep.fail,$(strip $2),$(strip $3)))

# $(call cudasep.one_of,VARIABLE,VALUE,CHOICES): an empty value passes.
cudasep.one_of = $(if $(filter-out $3,$2)$(word 2,$2),$(call cudasep.fail,$1,'$2' is not one of: $3))

# $(call cudasep.plain_names,VARIABLE,FILES)
cudasep.plain_names = $(if $(and $2,$(call cudasep.found,$(cudasep.special),$2)),$(call cudasep.fail,$1,$(strip \
  '$(firstword $(filter-out $(call cudasep.plain_words,$2),$2))' \
  holds a character that Make or nvcc reads as syntax; a file's name cannot hold a space or any of $(cudasep.special))))

# $(call cudasep.only_for,VARIABLE,TARGET,KINDS)
cudasep.only_for = $(if $(and $(cudasep.$1.$2),$(filter-out $3,$(cudasep.kind.$2))),$(call cudasep.fail,$2_$1,$(strip \
  has no meaning for a target of CUDASEP_$(cudasep.kind.$2); it is for $(addprefix CUDASEP_,$3))))

# $(call cudasep.a_version,VARIABLE,VALUE)
cudasep.a_version = $(if $(and $2,$(word 2,$2)$(call cudasep.found,$(cudasep.special) /,$2)), \
  $(call cudasep.fail,$1,'$2' is not a version such as 1.2.3))

cudasep.reserved_names := all check clean help install uninstall compile_commands.json

$(call cudasep.refuse,$(if $(cudasep.targets),,none),CUDASEP_SHARED, \
  no target is listed here or in $(addprefix CUDASEP_,$(filter-out SHARED,$(cudasep.kinds))); \
  set them before the include)
$(call cudasep.refuse,$(filter-out 1,$(words $(call cudasep.relative,$(CUDASEP_BUILD)))),CUDASEP_BUILD, \
  '$(CUDASEP_BUILD)' must name one folder with no space in its path; a relative path may do)
$(call cudasep.plain_names,CUDASEP_BUILD,$(cudasep.out))
$(call cudasep.plain_names,CUDASEP_LIBDIR,$(CUDASEP_LIBDIR))
$(call cudasep.refuse,$(filter /%,$(CUDASEP_LIBDIR)),CUDASEP_LIBDIR, \
  give the folder relative to PREFIX: lib64 for example)
$(call cudasep.one_of,CUDASEP_RUNTIME,$(or $(strip $(CUDASEP_RUNTIME)),(empty)),shared static)
$(call cudasep.one_of,CUDASEP_ROLE,$(CUDASEP_ROLE),private joined deferred)
$(call cudasep.refuse,$(and $(cudasep.debug),$(cudasep.lto)),CUDASEP_LTO, \
  nvcc cannot combine device LTO with CUDASEP_DEBUG)

define cudasep.validate_name
$(call cudasep.refuse,$(word 2,$(cudasep.kind.$1)),CUDASEP_$(word 2,$(cudasep.kind.$1)), \
  '$1' is also in CUDASEP_$(firstword $(cudasep.kind.$1)); give each target its own name; \
  an archive's _FILENAME can still be lib$1.a)
$(call cudasep.refuse,$(call cudasep.found,$(cudasep.special) / ! @ ~ ^,$1)$(filter -% .%,$1), \
  CUDASEP_$(cudasep.kind.$1),'$1' is not a name; use letters and digits with _ - . +)
$(call cudasep.refuse,$(filter $(cudasep.reserved_names),$1)$(call cudasep.library_files,$1), \
  CUDASEP_$(cudasep.kind.$1),'$1' is the name of a goal or of a file; a target's name has no prefix or suffix)
endef

define cudasep.validate_files
$(foreach cudasep.name,$(cudasep.file_lists) FILENAME, \
  $(call cudasep.plain_names,$1_$(cudasep.name),$(cudasep.$(cudasep.name).$1)))
cudasep.odd := $(filter-out $(cudasep.source_patterns) $(cudasep.header_patterns) %.o,$(cudasep.SOURCES.$1))
cudasep.odd := $(filter-out $(call cudasep.library_files,$(cudasep.odd)),$(cudasep.odd))
$(call cudasep.refuse,$(cudasep.odd),$1_SOURCES,'$(firstword $(cudasep.odd))' has none of the suffixes \
  $(subst %,,$(cudasep.source_patterns)) .o .a .so; if it is part of a name with a space then rename that file)
cudasep.odd := $(filter %.o %.a $(cudasep.source_patterns),$(cudasep.SOURCES.$1)) $(cudasep.WHOLE.$1)
$(call cudasep.refuse,$(if $(strip $(cudasep.odd)),,$(filter-out GROUPS,$(cudasep.kind.$1))),$1_SOURCES, \
  the target '$1' has no sources; set this variable before the include)
endef

define cudasep.validate_references
cudasep.odd := $(filter-out $(call cudasep.having,kind,$(cudasep.USES.$1)) \
  $(call cudasep.library_files,$(cudasep.USES.$1)),$(cudasep.USES.$1))
$(call cudasep.refuse,$(cudasep.odd),$1_USES,'$(firstword $(cudasep.odd))' is neither a target nor the path of \
  a .a or .so file; a system library belongs in $1_LDLIBS)
cudasep.odd := $(if $(cudasep.WHOLE.$1),$(filter-out %.a $(cudasep.STATIC),$(cudasep.WHOLE.$1)))
$(call cudasep.refuse,$(cudasep.odd),$1_WHOLE,'$(firstword $(cudasep.odd))' is neither in CUDASEP_STATIC nor a .a file)
endef

define cudasep.validate_settings
$(call cudasep.one_of,$1_RUNTIME,$(cudasep.RUNTIME.$1),shared static)
$(call cudasep.one_of,$1_ROLE,$(cudasep.ROLE.$1),private joined deferred)
$(call cudasep.only_for,ROLE,$1,SHARED STATIC PLUGINS PROGRAMS GROUPS)
$(call cudasep.refuse,$(and $(cudasep.joined.$1),$(filter static,$(cudasep.runtime.$1)), \
  $(filter-out STATIC IMAGES,$(cudasep.kind.$1))),$(if $(cudasep.RUNTIME.$1),$1_RUNTIME,CUDASEP_RUNTIME), \
  '$1' is joined and needs the shared CUDA runtime: a static one in each library would not know the common image)
$(call cudasep.one_of,$1_VISIBILITY,$(cudasep.VISIBILITY.$1),default hidden)
$(call cudasep.one_of,$1_FORMAT,$(cudasep.FORMAT.$1),fatbin cubin ptx)
$(call cudasep.only_for,MEMBERS,$1,GROUPS)
$(call cudasep.only_for,SEALED,$1,STATIC)
$(call cudasep.only_for,FORMAT,$1,IMAGES)
$(call cudasep.only_for,FILENAME,$1,STATIC PLUGINS PROGRAMS IMAGES)
$(call cudasep.only_for,EXPORTS,$1,SHARED STATIC PLUGINS PROGRAMS GROUPS)
$(foreach cudasep.name,SOURCES USES WHOLE INCLUDES, \
  $(call cudasep.only_for,$(cudasep.name),$1,SHARED STATIC PLUGINS PROGRAMS IMAGES))
$(call cudasep.refuse,$(findstring /,$(cudasep.FILENAME.$1))$(word 2,$(cudasep.FILENAME.$1)),$1_FILENAME, \
  '$(cudasep.FILENAME.$1)' must be a file's name with no folder or space)
$(call cudasep.refuse,$(if $(filter STATIC,$(cudasep.kind.$1)),$(filter-out %.a,$(cudasep.FILENAME.$1))),$1_FILENAME, \
  an archive's name must end in .a)
$(call cudasep.a_version,$1_VERSION,$(cudasep.VERSION.$1))
$(call cudasep.a_version,$1_SOVERSION,$(cudasep.SOVERSION.$1))
ifneq ($(cudasep.SYMBOL_PREFIX.$1),)
$(call cudasep.refuse,$(call cudasep.without,$(cudasep.identifier_characters),$(cudasep.SYMBOL_PREFIX.$1)) \
  $(word 2,$(cudasep.SYMBOL_PREFIX.$1)) $(filter $(cudasep.number_patterns),$(cudasep.SYMBOL_PREFIX.$1)), \
  $1_SYMBOL_PREFIX,'$(cudasep.SYMBOL_PREFIX.$1)' is not a C identifier)
$(call cudasep.refuse,$(if $(cudasep.sealed.$1),,$(filter STATIC IMAGES,$(cudasep.kind.$1))),$1_SYMBOL_PREFIX, \
  '$1' registers no device link of its own; an archive does with $1_SEALED := 1)
endif
endef

cudasep.static_group := a group needs the shared CUDA runtime: its libraries launch kernels of one image, and \
  a static runtime in each would know only its own

define cudasep.validate_group
$(call cudasep.refuse,$(if $(cudasep.MEMBERS.$1),,none),$1_MEMBERS,the group '$1' has no members)
cudasep.odd := $(filter-out $(cudasep.SHARED),$(cudasep.MEMBERS.$1))
$(call cudasep.refuse,$(cudasep.odd),$1_MEMBERS,'$(firstword $(cudasep.odd))' is not in CUDASEP_SHARED; only \
  shared libraries can be members)
$(call cudasep.map,cudasep.validate_member,$(sort $(cudasep.MEMBERS.$1)),$1)
$(call cudasep.map,cudasep.validate_group_runtime,$1 $(cudasep.MEMBERS.$1))
endef
cudasep.validate_group_runtime = $(call cudasep.refuse,$(filter static,$(cudasep.runtime.$1)), \
  $(if $(cudasep.RUNTIME.$1),$1_RUNTIME,CUDASEP_RUNTIME),$(cudasep.static_group); set $1_RUNTIME := shared)
cudasep.validate_member = \
  $(call cudasep.refuse,$(cudasep.group.$1),$2_MEMBERS, \
  '$1' is also in $(cudasep.group.$1)_MEMBERS; a library has one device link) \
  $(call cudasep.refuse,$(cudasep.SYMBOL_PREFIX.$1),$1_SYMBOL_PREFIX, \
  a member takes the prefix of its group; set $2_SYMBOL_PREFIX) \
  $(call cudasep.refuse,$(cudasep.ARCHS.$1),$1_ARCHS,a member takes the architectures of its group; set $2_ARCHS) \
  $(call cudasep.refuse,$(cudasep.ROLE.$1),$1_ROLE,a member takes the role of its group; set $2_ROLE) \
  $(call cudasep.set,cudasep.group.$1,$2)

$(foreach cudasep.name,name files references settings, \
  $(call cudasep.each,cudasep.validate_$(cudasep.name),$(cudasep.targets)))
$(call cudasep.each,cudasep.validate_group,$(cudasep.GROUPS))

# A variable that is set below the include would be ignored in silence. Make remakes included files
# after it has read everything and before any goal, which is the moment to look. This one is never made;
# Make 4.4 would skip it if it were phony.
cudasep.own_variables := $(addprefix CUDASEP_,$(cudasep.kinds) BUILD RUNTIME ROLE INCREMENTAL LINKER \
  ARCHS GENCODE PTX DEBUG LINEINFO LTO COMPRESS) \
  $(foreach cudasep.name,$(cudasep.targets),$(addprefix $(cudasep.name)_,$(cudasep.target_variables)))
cudasep.remember = $(if $(value $1),$(call cudasep.set,cudasep.was.$1,$(value $1)))
cudasep.changed = $(if $(value $1)$(cudasep.was.$1),$(if $(call cudasep.same,$(value $1),$(cudasep.was.$1)),,$1))
$(call cudasep.map,cudasep.remember,$(cudasep.own_variables) $(cudasep.flag_variables))

-include cudasep-late-settings
cudasep-late-settings:
	$(foreach cudasep.name,$(call cudasep.map,cudasep.changed,$(cudasep.own_variables)), \
	  $(call cudasep.fail,$(cudasep.name),is set after the include and would have no effect; move it above))
	$(foreach cudasep.name,$(call cudasep.map,cudasep.changed,$(cudasep.flag_variables)), \
	  $(warning cudasep.mk: $(cudasep.name): what is set after the include reaches only your own rules))
