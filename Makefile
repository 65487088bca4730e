# Builds and tests cudasep itself. Users' projects include mk/cudasep.mk instead.
#
#   make            the three programs, in $(BUILD)/bin
#   make install    under $(DESTDIR)$(PREFIX); `make uninstall` removes them
#   make demo       the fault with plain nvcc, and its cure
#   make test       the quicker tests; CUDASEP_ALL_TESTS=1 runs all, and TESTS=tests/scenarios.bats picks files or folders
#   make unit       the unit tests and seeded fuzzers under ASan and UBSan, in $(BUILD)/unit
#   make fuzz       the fuzzers with libFuzzer, in $(BUILD)/fuzz
#   make lint       formatters and linters
#   make wheel      a Python wheel with the programs and the libraries that they need, in $(DIST)
#   make dist       a source archive of the last commit
#
# No goal but install writes outside the checkout: what the system lacks is fetched into .deps.

BUILD   := build
DIST    := dist
PREFIX  ?= /usr/local
CFLAGS  ?= -O2 -g
FUZZ_CC ?= clang

demangler ?= -l:libstdc++.so.6
version  := $(shell cat VERSION)
language := -std=c11 -D_GNU_SOURCE -Isrc -DCUDASEP_VERSION='"$(version)"' -Wall -Wextra -Wconversion

# What users' files carry. The programs embed all of its text, and its pieces compiled for this processor.
comma := ,
commas = $(subst $() ,$(comma),$(strip $1))
carried_texts := $(wildcard src/runtime/*.[ch] src/runtime/*/*.[ch])
pieces := private/binder private/follower private/thread_descriptors private/thread_offsets member/joining linkable/private_ptx
piece_flags := -std=gnu11 -D_GNU_SOURCE -O2 -fPIC -fasynchronous-unwind-tables -fno-stack-protector -U_FORTIFY_SOURCE
piece_protection := $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),-fcf-protection,-mbranch-protection=standard)
language += -DCARRIED_TEXTS='"$(call commas,$(carried_texts:src/runtime/%=%))"' -DPIECES='"$(call commas,$(pieces))"' \
  -DPIECE_FLAGS='"$(piece_flags)"' -DPIECE_FOLDER='"$(BUILD)/obj/pieces"'

sanitize := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all

# The flags for zstd, LZ4 and xxHash, which scripts/find-libraries writes before the first compile. The run path leads
# to the copies that go with the programs where the system has none, and in a wheel.
found_libraries := $(BUILD)/obj/libraries.libs
library_cflags = $(file < $(BUILD)/obj/libraries.cflags)
library_libs = $(file < $(found_libraries)) -Wl,-rpath,'$$ORIGIN/../lib/cudasep'

sources_in = $(wildcard $(foreach folder,$1,src/$(folder)/*.c src/$(folder)/*/*.c))
library := $(call sources_in,base format cuda stored device host analysis policy link audit) $(addprefix src/runtime/,map.c growing.c joined/record.c joined/set.c joined/optimized.c private/rivals.c) \
  $(wildcard src/runtime/ptx/*.c src/runtime/unpack/*.c)
commands := $(filter-out %_main.c,$(call sources_in,make cmd))
tools   := $(addprefix $(BUILD)/bin/,cudasep cudasep-cc cudasep-link)
drivers := $(addprefix $(BUILD)/bin/cudasep-,gcc g++ clang++ gfortran)
units   := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
fuzzers := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*_fuzz.c))

# $(call objects,FLAVOUR,SOURCES)
objects = $(2:%.c=$(BUILD)/obj/$1/%.o)
# $(call compile,COMPILER AND FLAGS) and $(call link,COMPILER AND FLAGS)
compile = mkdir -p $(@D) && $1 $(language) $(library_cflags) $(CPPFLAGS) -MMD -MP -c $< -o $@
link = mkdir -p $(@D) && $1 $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(library_libs) $(LDLIBS) $(demangler) -pthread -o $@
# $(call step,LABEL) starts a recipe line: a short label, or with V=1 the command itself.
step = $(if $(V),,@printf '  %-5s %s\n' $1 $@ && )
# $(call quote,TEXT): one word for the shell.
quote = '$(subst ','\'',$1)'
installer = DESTDIR=$(call quote,$(DESTDIR)) ./install.sh --prefix $(call quote,$(PREFIX)/)

.PHONY: tools all install uninstall demo test unit fuzz lint wheel dist clean
.DELETE_ON_ERROR:
.SECONDARY:
.SUFFIXES:

tools all: $(tools) $(drivers) | $(BUILD)/share
unit: $(units) $(fuzzers:%=$(BUILD)/unit/%)
fuzz: $(fuzzers:%=$(BUILD)/fuzz/%)

install: tools
	@$(installer) --programs $(BUILD)/bin

uninstall:
	@$(installer) --uninstall

demo: tools
	@scripts/setup nvcc
	@CUDASEP_BIN="$$(realpath $(BUILD)/bin)" examples/run two-libraries

test: tools
	@scripts/setup nvcc bats
	@CUDASEP_BIN="$$(realpath $(BUILD)/bin)" tests/run $(TESTS)

lint: | $(found_libraries)
	@scripts/lint $(language) $(library_cflags)

wheel: tools
	@python3 packaging/python/cudasep_wheel.py $(BUILD)/bin $(call quote,$(DIST))

dist:
	git archive --prefix=cudasep-$(version)/ -o cudasep-$(version).tar.gz HEAD

clean:
	rm -rf $(BUILD)

$(BUILD)/bin/cudasep: $(call objects,release,src/cmd/cudasep_main.c)
$(BUILD)/bin/cudasep-cc: $(call objects,release,src/cmd/cc_main.c)
$(BUILD)/bin/cudasep-link: $(call objects,release,src/cmd/link_main.c)
$(tools): $(BUILD)/obj/libcudasep.a
	$(call step,LINK)$(call link,$(CC) $(CFLAGS))
$(drivers): | $(BUILD)/bin/cudasep-link
	$(call step,LN)ln -sf cudasep-link $@
# With these links, find_package(cudasep) takes $(BUILD) for an installation.
$(BUILD)/share:
	@root=$$(dirname "$$(realpath Makefile)") && mkdir -p $@/cudasep $@/cmake/cudasep && \
	  ln -sr "$$root"/VERSION "$$root"/integrations/cudasep.cmake "$$root"/integrations/cmake $@/cudasep && \
	  ln -sr "$$root"/integrations/cudasep-config.cmake "$$root"/integrations/cudasep-config-version.cmake $@/cmake/cudasep
$(BUILD)/obj/libcudasep.a: $(call objects,release,$(library) $(commands))
	$(call step,AR)rm -f $@ && $(AR) qcsD $@ $^

$(BUILD)/unit/runtime_test: $(call objects,asan,$(addprefix src/runtime/,registration.c joined/link_cache.c bound/linked_cubin.c bound/translations.c joined/between_loads.c joined/loader.c loaded_files.c))
$(BUILD)/unit/%_test: $(call objects,asan,tests/unit/%_test.c $(library))
	$(call step,LINK)$(call link,$(CC) $(sanitize))
$(BUILD)/unit/%_fuzz: $(call objects,asan,tests/fuzz/%_fuzz.c tests/fuzz/driver.c $(library))
	$(call step,LINK)$(call link,$(CC) $(sanitize))
$(BUILD)/fuzz/%_fuzz: $(call objects,fuzz,tests/fuzz/%_fuzz.c $(library))
	$(call step,LINK)$(call link,$(FUZZ_CC) $(sanitize) -fsanitize=fuzzer)

$(BUILD)/obj/release/%.o: %.c VERSION | $(found_libraries)
	$(call step,CC)$(call compile,$(CC) $(CFLAGS))
$(BUILD)/obj/asan/%.o: %.c VERSION | $(found_libraries)
	$(call step,CC)$(call compile,$(CC) $(sanitize))
$(BUILD)/obj/fuzz/%.o: %.c VERSION | $(found_libraries)
	$(call step,CC)$(call compile,$(FUZZ_CC) $(sanitize) -fsanitize=fuzzer-no-link)

$(BUILD)/obj/pieces/%.o: src/runtime/%.c $(carried_texts)
	$(call step,CC)mkdir -p $(@D) && $(CC) $(piece_flags) $(piece_protection) -Isrc -c $< -o $@

# These embed files, which the compiler's list of headers does not show.
in_each_flavour = $(foreach flavour,release asan fuzz,$(call objects,$(flavour),$1))
$(call in_each_flavour,src/link/nvidia/runtime_text.c): $(carried_texts)
$(call in_each_flavour,src/link/rewrite/pieces.c): $(pieces:%=$(BUILD)/obj/pieces/%.o)

$(found_libraries):
	@scripts/find-libraries $(BUILD) $(CC) $(CPPFLAGS) $(LDFLAGS)

-include $(wildcard $(BUILD)/obj/*/*/*/*.d $(BUILD)/obj/*/*/*/*/*.d)
