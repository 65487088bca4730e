// What the written programs are made of. Only macros and static functions are here, so that this file gives
// the libraries no symbol in common.
#pragma once
#include <cuda_runtime_api.h>

#define API __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define NOINLINE __attribute__((noinline))
#define WEAK __attribute__((weak))

#define SHOW(site, value) __builtin_printf(" %d=%d", site, value)
#define TRY(call) (cudaError_t(call) ? (void)__builtin_printf(" error"), (void)cudaGetLastError() : (void)0)
#define FINISH() (TRY(cudaGetLastError()), TRY(cudaDeviceSynchronize()))

#define SHOW_LAUNCH(site, ...)                                                                               \
  do {                                                                                                       \
    int *out = nullptr, value = 0;                                                                           \
    TRY(cudaMalloc((void **)&out, sizeof value));                                                            \
    TRY(cudaMemset(out, 0, sizeof value));                                                                   \
    __VA_ARGS__;                                                                                             \
    FINISH();                                                                                                \
    TRY(cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost));                                      \
    TRY(cudaFree(out));                                                                                      \
    SHOW(site, value);                                                                                       \
  } while (0)

static inline void launch_by_address(void *kernel, int *out) {
  void *arguments[] = {&out};
  TRY(cudaLaunchKernel(kernel, 1, 1, arguments, 0, nullptr));
}

#define WITH_VALUE(number, ...)                                                                              \
  do {                                                                                                       \
    int value = number;                                                                                      \
    __VA_ARGS__;                                                                                             \
  } while (0)

#define SHOW_DOWNLOAD(site, variable)                                                                        \
  WITH_VALUE(0, TRY(cudaMemcpyFromSymbol(&value, variable, sizeof value)), SHOW(site, value))
#define UPLOAD(variable, number) WITH_VALUE(number, TRY(cudaMemcpyToSymbol(variable, &value, sizeof value)))
#define UPLOAD_SECOND(variable, number)                                                                      \
  WITH_VALUE(number, TRY(cudaMemcpyToSymbol(variable, &value, sizeof value, sizeof value)))
#define UPLOAD_IN_STREAM(variable, number)                                                                   \
  WITH_VALUE(number,                                                                                         \
             TRY(cudaMemcpyToSymbolAsync(variable, &value, sizeof value, 0, cudaMemcpyHostToDevice,          \
                                         cudaStreamPerThread)),                                              \
             TRY(cudaStreamSynchronize(cudaStreamPerThread)))
#define UPLOAD_BY_ADDRESS(variable, number)                                                                  \
  WITH_VALUE(number, void *address = nullptr; TRY(cudaGetSymbolAddress(&address, variable));                 \
             if (address) TRY(cudaMemcpy(address, &value, sizeof value, cudaMemcpyHostToDevice)))

#ifdef RECORDED // the recording runtime has no graphs
#define UPLOAD_BY_GRAPH UPLOAD_BY_ADDRESS
#else
#define UPLOAD_BY_GRAPH(variable, number)                                                                    \
  WITH_VALUE(number, cudaGraph_t graph; cudaGraphNode_t node; cudaGraphExec_t runnable;                      \
             TRY(cudaGraphCreate(&graph, 0)); TRY(cudaGraphAddMemcpyNodeToSymbol(                            \
                 &node, graph, nullptr, 0, variable, &value, sizeof value, 0, cudaMemcpyHostToDevice));      \
             TRY(cudaGraphInstantiate(&runnable, graph, 0)); TRY(cudaGraphLaunch(runnable, nullptr));        \
             FINISH())
#endif
