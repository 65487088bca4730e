# Images for the driver API: a device-linked fatbin or cubin, or the PTX of one source.

define cudasep.linked_image
cudasep.odd := $(filter-out $(cudasep.modules.$1),$(cudasep.objects.$1))
$(call cudasep.refuse,$(cudasep.odd),$1_SOURCES,'$(cudasep.source.$(firstword $(cudasep.odd)))' is not compiled as \
  relocatable CUDA and would be left out of the image; see _LANGUAGE and _RDC)
$(call cudasep.refuse,$(and $(filter cubin,$(cudasep.FORMAT.$1)),$(word 2,$(call cudasep.archs_of,$1))),$1_ARCHS, \
  a cubin holds one architecture and the list is '$(call cudasep.archs_of,$1)'; name one here or build a fatbin)
cudasep.archives := $(call cudasep.having,open,$(cudasep.libraries.$1))
$(call cudasep.device_step,DLINK,$(cudasep.file.$1),$1,-dlink -$(or $(cudasep.FORMAT.$1),fatbin), \
  $(cudasep.modules.$1) $(call cudasep.files,$(cudasep.archives)),$1 $(cudasep.archives))
endef

# PTX for the oldest architecture runs on all of them.
define cudasep.ptx_image
cudasep.text := $(filter-out $(cudasep.header_patterns),$(cudasep.SOURCES.$1))
cudasep.odd := $(word 2,$(cudasep.text)) $(filter-out $(cudasep.source_patterns),$(cudasep.text)) $(cudasep.WHOLE.$1)
$(call cudasep.refuse,$(cudasep.odd), \
  $1_SOURCES,PTX is not linked and so comes from one source; build a fatbin or a cubin from several)
$(call cudasep.step,NVCC,$(cudasep.file.$1),$(cudasep.text) $(CUDASEP_TOOLS) | $(cudasep.generated.$1), \
  $(CUDASEP_CC) -ptx $(or $(addprefix -arch=compute_,$(firstword $(call cudasep.archs_of,$1))),$(CUDASEP_GENCODE)) \
  $(if $(call cudasep.relocatable,$1,$(cudasep.text)),-rdc=true) $(call cudasep.cuda_flags,$1,$(cudasep.text)) \
  $(call cudasep.random_seed,$(cudasep.file.$1)) $(call cudasep.depfile_flags,$(cudasep.file.$1)) -o $(cudasep.file.$1))
endef

$(foreach cudasep.image,$(cudasep.IMAGES),$(call cudasep.each,$(if \
  $(filter ptx,$(cudasep.FORMAT.$(cudasep.image))),cudasep.ptx_image,cudasep.linked_image),$(cudasep.image)))
