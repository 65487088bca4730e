# The goals install and uninstall. Outputs find each other by relative run paths, so nothing is relinked.

cudasep.installed = $(foreach cudasep.name,$(cudasep.targets),$(if \
  $(call cudasep.switch,$(cudasep.name)_INSTALL,$(or $(cudasep.INSTALL.$(cudasep.name)),1)),$(cudasep.name)))

# $(call cudasep.destination,PATH UNDER PREFIX): a word for the shell.
cudasep.destination = $(call cudasep.quote,$(DESTDIR)$(PREFIX)/$1)

# Paths under PREFIX. A header keeps the part of its path below the _INCLUDES folder that holds it.
cudasep.installed_output = $(if $(filter PROGRAMS,$(cudasep.kind.$2)),bin,$(CUDASEP_LIBDIR))/$(notdir $1)
cudasep.installed_header = include/$(firstword $(foreach cudasep.folder,$(cudasep.INCLUDES.$2), \
  $(call cudasep.below,$(cudasep.folder),$1)) $(notdir $1))
cudasep.installed_package = $(CUDASEP_LIBDIR)/pkgconfig/$1.pc
cudasep.has_package = $(filter SHARED STATIC,$(cudasep.kind.$1))
# $(call cudasep.below,FOLDER,FILE): FILE's path from FOLDER, if it is in there.
cudasep.below = $(if $(findstring |$(abspath $1)/,|$(abspath $2)),$(subst |$(abspath $1)/,,|$(abspath $2)))

cudasep.library_flag = -l$(if $(cudasep.FILENAME.$1),:$(cudasep.FILENAME.$1),$1)
# $(call cudasep.package_library,NODE,TARGET)
cudasep.package_library = $(if $(cudasep.kind.$1),$(if $(filter $1,$(cudasep.whole.$2)), \
  $(call cudasep.whole_archive,$(call cudasep.library_flag,$1)),$(call cudasep.library_flag,$1)),$(call cudasep.escape_spaces,$(abspath $1)))
# $(call cudasep.package_nodes,TARGET): a shared library or a sealed archive has its archives inside.
cudasep.package_nodes = $1 $(filter-out $(call cudasep.fallback_archives,$1) \
  $(if $(cudasep.open.$1),,$(call cudasep.device_archives,$1)) \
  $(if $(cudasep.archive.$1),,$(call cudasep.having,archive,$(cudasep.libraries.$1))),$(cudasep.libraries.$1))
cudasep.package_libraries = $(call cudasep.map,cudasep.package_library,$(call cudasep.wholes_first,$(call cudasep.package_nodes,$1),$1),$1) \
  $(if $(cudasep.archive.$1),$(call cudasep.inherited,LDLIBS,$1) $(addprefix -L,$(cudasep.toolkit_libs)) \
    $(if $(cudasep.open.$1),-lcudadevrt) $(cudasep.runtime_libraries.$(cudasep.runtime.$1)) -lstdc++)

cudasep.package_prefix = $(subst $(cudasep.hash),\$(cudasep.hash),$(call cudasep.escape_spaces,$(PREFIX)))
cudasep.package_lines = $(call cudasep.quote,prefix=$(cudasep.package_prefix)) \
  'libdir=$${prefix}/$(CUDASEP_LIBDIR)' 'includedir=$${prefix}/include' '' \
  'Name: $1' 'Description: The $1 library' 'Version: $(or $(cudasep.VERSION.$1),0)' \
  $(call cudasep.quote,Cflags: -I$${includedir} $(addprefix -I,$(cudasep.toolkit_includes))) \
  $(call cudasep.quote,Libs: -L$${libdir} $(call cudasep.restore,$(call cudasep.package_libraries,$1)))

# $(call cudasep.install_line,PATH UNDER PREFIX,COMMAND THAT TAKES THE DESTINATION)
define cudasep.install_line
@$(call cudasep.announce,INSTALL,$(DESTDIR)$(PREFIX)/$1)
$(cudasep.quiet)mkdir -p $(call cudasep.destination,$(dir $1)) && $2 $(call cudasep.destination,$1)

endef
define cudasep.uninstall_line
$(cudasep.quiet)$(call cudasep.announce,RM,$(DESTDIR)$(PREFIX)/$1) && rm -f $(call cudasep.destination,$1)

endef

# $(call cudasep.copier,FILE,TARGET)
cudasep.copier = $(if $(filter LN,$(cudasep.label.$1)),cp -P --remove-destination, \
  install -m $(if $(filter STATIC IMAGES,$(cudasep.kind.$2)),644,755)) $1

# $(call cudasep.install_lines,TARGET,cudasep.install_line or cudasep.uninstall_line)
cudasep.install_lines = \
  $(foreach cudasep.path,$(call cudasep.names,$1), \
    $(call $2,$(call cudasep.installed_output,$(cudasep.path),$1),$(call cudasep.copier,$(cudasep.path),$1))) \
  $(foreach cudasep.path,$(cudasep.HEADERS.$1), \
    $(call $2,$(call cudasep.installed_header,$(cudasep.path),$1),install -m 644 $(cudasep.path))) \
  $(if $(call cudasep.has_package,$1),$(call $2,$(call cudasep.installed_package,$1), \
    printf '%s\n' $(call cudasep.package_lines,$1) | install -m 644 /dev/stdin))

.PHONY: install uninstall cudasep-install cudasep-uninstall
install: cudasep-install
uninstall: cudasep-uninstall
cudasep-install: $(call cudasep.files,$(cudasep.installed)) $(call cudasep.gather,HEADERS,$(cudasep.installed))
	$(foreach cudasep.target,$(cudasep.installed),$(call cudasep.install_lines,$(cudasep.target),cudasep.install_line))
cudasep-uninstall:
	$(foreach cudasep.target,$(cudasep.installed),$(call cudasep.install_lines,$(cudasep.target),cudasep.uninstall_line))
