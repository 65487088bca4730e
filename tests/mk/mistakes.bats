#!/usr/bin/env bats
# shellcheck disable=SC2016 # Make's own $
# A mistake stops the build at once, with the variable's name.
load project

@test "an unknown name in _USES, _WHOLE or _MEMBERS" {
  small_project
  refused main_USES "'numbres' is neither a target" main_USES=numbres
  refused main_USES "belongs in main_LDLIBS" main_USES=-lm
  refused main_WHOLE "'numbers' is neither in CUDASEP_STATIC" main_WHOLE=numbers
  refused hub_MEMBERS "'main' is not in CUDASEP_SHARED" CUDASEP_GROUPS=hub hub_MEMBERS=main
}

@test "a cycle" {
  small_project
  refused numbers_USES "numbers -> numbers" numbers_USES=numbers
  refused other_USES "numbers -> other -> numbers" CUDASEP_STATIC=other other_SOURCES=two.c other_USES=numbers \
    numbers_USES=other
}

@test "a target with no sources, a group with no members, and no target" {
  small_project
  refused main_SOURCES "has no sources" main_SOURCES=
  refused main_SOURCES "has no sources" main_SOURCES=base.h
  refused hub_MEMBERS "has no members" CUDASEP_GROUPS=hub
  refused CUDASEP_SHARED "no target" CUDASEP_SHARED= CUDASEP_PROGRAMS=
}

@test "one name of two kinds, one file of two targets, and names that cannot be" {
  small_project
  refused CUDASEP_STATIC "'numbers' is also in CUDASEP_SHARED" CUDASEP_STATIC=numbers
  refused other_FILENAME "would both write" CUDASEP_PLUGINS=other other_SOURCES=two.c other_FILENAME=libnumbers.so
  refused CUDASEP_PROGRAMS "'clean' is the name of a goal" CUDASEP_PROGRAMS=clean
  refused CUDASEP_SHARED "'libx.so' is the name of a goal or of a file" CUDASEP_SHARED=libx.so
  refused CUDASEP_SHARED "is not a name" CUDASEP_SHARED=src/x
  refused CUDASEP_SHARED "is not a name" CUDASEP_SHARED=a:b
}

@test "a space, a quote or an unknown suffix in a source's name" {
  small_project
  refused main_SOURCES "name with a space" main_SOURCES='my file.c'
  refused main_SOURCES "cannot hold a space" main_SOURCES='my\ file.c'
  refused main_SOURCES "cannot hold a space" main_SOURCES='"my file.c"'
  refused main_SOURCES "'*.c' holds a character" main_SOURCES='*.c'
  refused main_SOURCES "'a;b.c' holds a character" main_SOURCES='main.c a;b.c'
  refused main_SOURCES "'main.f90' has none of the suffixes" main_SOURCES=main.f90
  refused CUDASEP_BUILD "no space" CUDASEP_BUILD='my build'
  refused CUDASEP_BUILD "one folder" CUDASEP_BUILD=
}

@test "a value that is none of the choices" {
  small_project
  refused main_RUNTIME "not one of: shared static" main_RUNTIME=dynamic
  refused CUDASEP_RUNTIME "not one of: shared static" CUDASEP_RUNTIME=none
  refused numbers_VISIBILITY "not one of" numbers_VISIBILITY=protected
  refused one.c_LANGUAGE "not one of" one.c_LANGUAGE=hip
  refused numbers_RDC "neither on nor off" numbers_RDC=maybe
  refused CUDASEP_DEBUG "neither on nor off" CUDASEP_DEBUG=2
  refused numbers_VERSION "not a version" numbers_VERSION='1 2'
  refused numbers_SYMBOL_PREFIX "not a C identifier" numbers_SYMBOL_PREFIX=my-lib
  refused numbers_SEALED "has no meaning" numbers_SEALED=1
  refused CUDASEP_LTO "cannot combine" CUDASEP_LTO=1 CUDASEP_DEBUG=1
}

@test "a group with the static runtime, or with a member that goes its own way" {
  small_project
  local group=(CUDASEP_GROUPS=hub hub_MEMBERS=numbers)
  refused CUDASEP_RUNTIME "a group needs the shared CUDA runtime" "${group[@]}" CUDASEP_RUNTIME=static
  refused numbers_RUNTIME "would know only its own" "${group[@]}" numbers_RUNTIME=static
  refused numbers_ARCHS "set hub_ARCHS" "${group[@]}" numbers_ARCHS=80
  refused numbers_SYMBOL_PREFIX "set hub_SYMBOL_PREFIX" "${group[@]}" numbers_SYMBOL_PREFIX=x
  refused other_MEMBERS "also in hub_MEMBERS" "${group[@]}" CUDASEP_GROUPS='hub other' other_MEMBERS=numbers
  refused seal_SYMBOL_PREFIX "also the prefix of 'hub'" "${group[@]}" CUDASEP_STATIC=seal seal_SOURCES=two.c \
    seal_SEALED=1 seal_SYMBOL_PREFIX=hub
}

@test "an image that cannot hold what it is given" {
  project <<< 'CUDASEP_IMAGES := k'
  refused k_SOURCES "'host.c' is not compiled as relocatable CUDA" k_SOURCES='k.cu host.c'
  refused k_SOURCES "PTX is not linked" k_SOURCES='k.cu l.cu' k_FORMAT=ptx
  refused k_ARCHS "a cubin holds one architecture" k_SOURCES=k.cu k_FORMAT=cubin CUDASEP_ARCHS='80 90'
}

@test "an unknown architecture, a second list of them, and a missing toolkit or tool" {
  small_project
  refused CUDASEP_ARCHS "no architecture '81'" CUDASEP_ARCHS='80 81'
  refused NVCCFLAGS "CUDASEP_GENCODE" NVCCFLAGS=-arch=sm_80
  refused CUDASEP_NVCC "cannot run /no/nvcc" CUDASEP_NVCC=/no/nvcc
  refused CUDASEP_NVCC "cannot run /no/nvcc-13" NVCC="ccache /no/nvcc-13 -g"
  refused CUDASEP_BIN "lacks" CUDASEP_BIN=/no/bin
}

@test "a variable that is set after the include" {
  small_project 'main_SOURCES += two.c'
  refused main_SOURCES "is set after the include"
  small_project 'CFLAGS += -DLATE'
  assert_contains "$(make -n 2>&1)" "CFLAGS: what is set after the include reaches only your own rules"
  small_project 'own: CFLAGS += -DOWN' 'own: $(main_OUTPUT) ; @:'
  assert_equal "$(make -s own 2>&1)" ""
}

@test "per-target variables in the environment are ignored" {
  returns one.c one 1
  project <<< $'CUDASEP_SHARED := CUDA\nCUDA_SOURCES := one.c'
  CUDA_VERSION=13.0.1 CUDA_RUNTIME=nonsense CUDA_CFLAGS=--nonsense make -s
  assert_equal "$(ls build/lib)" libCUDA.so
}
