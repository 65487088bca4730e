// The ways to launch a kernel and to write a variable. steps.c chooses among them, through the environment.
// A negative result is a CUDA error.
#pragma once
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <stdlib.h>

#define TRY(call)                                                                                            \
  if (int error = (call)) return -error

typedef void (*Kernel)(int *);

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }

template <class... Arguments> static int driver(const char *name, Arguments... arguments) {
  return ((int (*)(Arguments...))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(arguments...);
}

// It must have exactly the one node that it was given.
static int instantiate(cudaGraph_t graph, cudaGraphExec_t *runnable) {
  size_t count = 0;
  TRY(cudaGraphGetNodes(graph, nullptr, &count));
  return count == 1 ? -cudaGraphInstantiate(runnable, graph, 0) : -1000;
}

static int launch_graph(cudaGraph_t graph) {
  cudaGraphExec_t runnable;
  TRY(-instantiate(graph, &runnable));
  return -cudaGraphLaunch(runnable, 0);
}

static int launch_captured(Kernel kernel, int *result) {
  cudaStream_t stream;
  cudaGraph_t graph;
  TRY(cudaStreamCreate(&stream));
  TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  kernel<<<1, 1, 0, stream>>>(result);
  TRY(cudaStreamEndCapture(stream, &graph));
  return launch_graph(graph);
}

// The graph lasts until the device is reset, so it may be older than a library or than the kernel's first
// use.
static int launch_updated(const cudaKernelNodeParams *parameters) {
  static cudaGraphExec_t runnable;
  static cudaGraphNode_t node;
  static int made_in;
  if (!runnable || made_in != setting("CONTEXT")) {
    cudaGraph_t graph;
    made_in = setting("CONTEXT");
    TRY(cudaGraphCreate(&graph, 0));
    TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, parameters));
    TRY(-instantiate(graph, &runnable));
  }
  TRY(cudaGraphExecKernelNodeSetParams(runnable, node, parameters));
  return -cudaGraphLaunch(runnable, 0);
}

static int launch(Kernel kernel, int *result) {
  void *arguments[] = {&result};
  cudaKernelNodeParams parameters = {(void *)kernel, 1, 1, 0, arguments};
  cudaFunction_t function;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  switch (setting("launch")) {
#if CUDART_VERSION >= 12080
  case 1: {
    cudaKernel_t handle;
    TRY(cudaGetKernel(&handle, kernel));
    return -cudaLaunchKernel((const void *)handle, 1, 1, arguments, 0, 0);
  }
#endif
  case 2:
    TRY(cudaGetFuncBySymbol(&function, (void *)kernel));
    return -driver("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  case 3:
    return launch_captured(kernel, result);
  case 4:
    TRY(cudaGraphCreate(&graph, 0));
    TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    return launch_graph(graph);
  case 5:
    return launch_updated(&parameters);
  default:
    kernel<<<1, 1>>>(result);
    return -cudaGetLastError();
  }
}

static int result_of(Kernel kernel, int value = 0) {
  int *result;
  TRY(cudaMalloc(&result, sizeof value));
  TRY(cudaMemcpy(result, &value, sizeof value, cudaMemcpyHostToDevice));
  TRY(-launch(kernel, result));
  TRY(cudaMemcpy(&value, result, sizeof value, cudaMemcpyDeviceToHost));
  cudaFree(result);
  return value;
}

static int write_first_int(const void *symbol, int value) {
  void *address;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  switch (setting("write")) {
  case 1:
    TRY(cudaGetSymbolAddress(&address, symbol));
    return -cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice);
  case 2:
    TRY(cudaMemcpyToSymbolAsync(symbol, &value, sizeof value, 0, cudaMemcpyHostToDevice, 0));
    break;
  case 3:
    TRY(cudaGetSymbolAddress(&address, symbol));
    TRY(driver("cuMemsetD32_v2", address, value, size_t{1}));
    break;
  case 4:
    TRY(cudaGraphCreate(&graph, 0));
    TRY(cudaGraphAddMemcpyNodeToSymbol(&node, graph, nullptr, 0, symbol, &value, sizeof value, 0,
                                       cudaMemcpyHostToDevice));
    TRY(-launch_graph(graph));
    break;
  default:
    return -cudaMemcpyToSymbol(symbol, &value, sizeof value);
  }
  return -cudaDeviceSynchronize();
}
