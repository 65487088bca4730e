lib_LTLIBRARIES = liba.la libb.la
liba_la_SOURCES = a.cu common.cu
libb_la_SOURCES = b.cu common.cu
liba_la_LINK = $(LINK) -avoid-version -rpath $(libdir)
libb_la_LINK = $(liba_la_LINK)
LINK = $(LIBTOOL) --tag=CC --mode=link $(CC) -o $@

bin_PROGRAMS = main
main_SOURCES = program.f90
main_LDADD = liba.la libb.la

.cu.lo:
	$(LIBTOOL) --tag=CC --mode=compile $(NVCC) -rdc=true -c $< -o $@
