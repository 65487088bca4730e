# A hand-written Makefile that knows nothing of cudasep.
main: main.cpp liba.so libb.so
	g++ $< -L. -la -lb -o $@

lib%.so: common.o %.o
	$(CUDA_HOME:%=%/bin/)nvcc -arch=$(ARCH) -dlink -Xcompiler -fPIC $^ -o $*.dlink.o
	g++ -shared $^ $*.dlink.o $(LDLIBS) -o $@

%.o: %.cu
	$(CUDA_HOME:%=%/bin/)nvcc -arch=$(ARCH) -dc -Xcompiler -fPIC $< -o $@

.SECONDARY:
