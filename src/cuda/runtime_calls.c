#include "cuda/runtime_calls.h"

#include "base/base.h"
#include "cuda/runtime_names.h"

const RuntimeCallTraits runtime_call_table[] = {
    {"__cudaGetKernel", TAKES_ENTITY},
    {"__cudaInitModule", TAKES_ENTITY},
    {"__cudaLaunchKernel", TAKES_ENTITY},
    {"__cudaPopCallConfiguration", PER_RUNTIME | CONFIGURES_LAUNCH},
    {"__cudaPushCallConfiguration", PER_RUNTIME | CONFIGURES_LAUNCH},
    {"cudaFuncGetAttributes", TAKES_ENTITY},
    {"cudaFuncGetName", TAKES_ENTITY},
    {"cudaFuncGetParamCount", TAKES_ENTITY},
    {"cudaFuncGetParamInfo", TAKES_ENTITY},
    {"cudaFuncSetAttribute", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaFuncSetCacheConfig", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaFuncSetSharedMemConfig", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGetFuncBySymbol", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGetKernel", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGetLastError", PER_RUNTIME},
    {"cudaGetSymbolAddress", TAKES_ENTITY | EXPOSES_VARIABLE},
    {"cudaGetSymbolSize", TAKES_ENTITY},
    {"cudaGraphAddKernelNode", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGraphAddMemcpyNodeFromSymbol", TAKES_ENTITY},
    {"cudaGraphAddMemcpyNodeToSymbol", TAKES_ENTITY | EXPOSES_VARIABLE},
    {"cudaGraphAddNode", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGraphExecKernelNodeSetParams", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGraphExecMemcpyNodeSetParamsFromSymbol", TAKES_ENTITY},
    {"cudaGraphExecMemcpyNodeSetParamsToSymbol", TAKES_ENTITY | EXPOSES_VARIABLE},
    {"cudaGraphExecNodeSetParams", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGraphKernelNodeGetParams", TAKES_ENTITY},
    {"cudaGraphKernelNodeSetParams", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaGraphMemcpyNodeSetParamsFromSymbol", TAKES_ENTITY},
    {"cudaGraphMemcpyNodeSetParamsToSymbol", TAKES_ENTITY | EXPOSES_VARIABLE},
    {"cudaGraphNodeGetParams", TAKES_ENTITY},
    {"cudaGraphNodeSetParams", TAKES_ENTITY | PREPARES_KERNEL},
    {"cudaKernelSetAttributeForDevice", PREPARES_KERNEL},
    {"cudaLaunchCooperativeKernel", TAKES_ENTITY},
    {"cudaLaunchCooperativeKernelMultiDevice", TAKES_ENTITY},
    {"cudaLaunchKernel", TAKES_ENTITY},
    {"cudaLaunchKernelExC", TAKES_ENTITY},
    {"cudaMemcpyFromSymbol", TAKES_ENTITY},
    {"cudaMemcpyFromSymbolAsync", TAKES_ENTITY},
    {"cudaMemcpyToSymbol", TAKES_ENTITY | UPLOADS},
    {"cudaMemcpyToSymbolAsync", TAKES_ENTITY | UPLOADS},
    {"cudaOccupancyAvailableDynamicSMemPerBlock", TAKES_ENTITY},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessor", TAKES_ENTITY},
    {"cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags", TAKES_ENTITY},
    {"cudaOccupancyMaxActiveClusters", TAKES_ENTITY},
    {"cudaOccupancyMaxPotentialClusterSize", TAKES_ENTITY},
    {"cudaPeekAtLastError", PER_RUNTIME},
    {"cudaStreamBeginCapture", PREPARES_KERNEL},
    {"cudaStreamBeginCaptureToGraph", PREPARES_KERNEL},
};

const size_t runtime_call_count = LENGTH(runtime_call_table);

unsigned traits_of_call(const char *name) {
  for (size_t i = 0; i < runtime_call_count; i++)
    if (is_variant_of(name, runtime_call_table[i].name)) return runtime_call_table[i].traits;
  return 0;
}
