PYTHON ?= python3
ARCHS  ?= 80;90
CUDASEP_MODULE ?= $(dir $(shell command -v cudasep))../share/cudasep/cudasep.cmake
export CMAKE_ARGS := -DCMAKE_CUDA_ARCHITECTURES='$(ARCHS)' -DCMAKE_PROJECT_INCLUDE='$(CUDASEP_MODULE)' -DCUDASEP_ROLE=joined

tools := build/tools/bin
wheel = $(tools)/pip wheel -q --no-deps --no-build-isolation -w build/plain
core_files := $(wildcard core/*.* core/*/*.*)

.PHONY: all check run clean
all: build/wheels

$(tools)/auditwheel:
	$(PYTHON) -m venv build/tools
	$(tools)/pip install -q --disable-pip-version-check scikit-build-core auditwheel patchelf

# The modules are built against the installed core, as a third party's would be.
build/wheels: $(tools)/auditwheel $(core_files) $(wildcard module.* ones/*.* tens/*.*)
	rm -rf build/plain $@
	$(wheel) ./core
	$(tools)/pip install -q --disable-pip-version-check --force-reinstall --no-deps build/plain/tally_core-*.whl
	$(wheel) ./ones ./tens
	PATH="$$PWD/$(tools):$$PATH" auditwheel repair --strip --exclude 'libcudart.so.*' --exclude libtally_core.so -w build/plain/repaired build/plain/*.whl
	mv build/plain/repaired $@

build/user: build/wheels
	$(PYTHON) -m venv --clear --system-site-packages $@
	$@/bin/pip install -q --disable-pip-version-check --no-index --no-deps build/wheels/*.whl

check: build/user
	cudasep check --local $(addprefix build/user/lib/*/site-packages/,tally_core/*.so tally_ones/*.so tally_tens/*.so)

run: build/user
	build/user/bin/python main.py

clean:
	rm -rf build
