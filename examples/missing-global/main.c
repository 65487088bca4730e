// main IMAGE NAME: prints the int that IMAGE holds under NAME.
#include <cuda.h>
#include <stdio.h>

int main(int argc, char **argv) {
  CUcontext context;
  CUmodule module;
  if (argc != 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
      cuModuleLoad(&module, argv[1])) {
    fputs("cannot load the image on GPU 0\n", stderr);
    return 1;
  }
  CUdeviceptr address;
  int value;
  CUresult error = cuModuleGetGlobal(&address, NULL, module, argv[2]);
  if (!error) error = cuMemcpyDtoH(&value, address, sizeof value);
  if (error)
    printf("%s: error %d\n", argv[2], error);
  else
    printf("%s = %d\n", argv[2], value);
  return error != CUDA_SUCCESS;
}
