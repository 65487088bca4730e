// A kernel reads another source's constant from graphs of each kind, after that has changed.
#include <cstdio>

__device__ int scaled(int value);
void set_scale(int value);
int *scale_address();

__global__ void read_scale(int *out) { *out = scaled(1); }

static int *out;
static void *arguments[] = {&out};
static cudaKernelNodeParams parameters = {(void *)read_scale, dim3(1), dim3(1), 0, arguments, nullptr};

static cudaGraph_t new_graph(cudaGraphNode_t *node, const cudaKernelNodeParams *kernel) {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(node, graph, nullptr, 0, kernel);
  return graph;
}

static void run_with_scale(cudaGraph_t graph, int scale) {
  cudaGraphExec_t runnable;
  cudaGraphInstantiate(&runnable, graph, 0);
  set_scale(scale);
  cudaGraphLaunch(runnable, nullptr);
  int value = -1;
  cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("%d ", cudaGetLastError() ? -1 : value);
}

static void slow_step(void *) {
  for (volatile int i = 0; i < 20000000; i = i + 1) {
  }
}

// The upload is made a dependency after the kernel's node was added.
static void upload_inside_graph(int scale) {
  cudaGraphNode_t kernel, delay, upload;
  cudaGraph_t graph = new_graph(&kernel, &parameters);
  cudaHostNodeParams waiting = {slow_step, nullptr};
  cudaGraphAddHostNode(&delay, graph, nullptr, 0, &waiting);
  cudaGraphAddMemcpyNode1D(&upload, graph, &delay, 1, scale_address(), &scale, sizeof scale,
                           cudaMemcpyDefault);
#if CUDART_VERSION >= 13000
  cudaGraphAddDependencies(graph, &upload, &kernel, nullptr, 1);
#else
  cudaGraphAddDependencies(graph, &upload, &kernel, 1);
#endif
  run_with_scale(graph, 0);
}

extern "C" void run_graphs() {
  cudaMalloc(&out, sizeof *out);
  set_scale(1);
  cudaGraphNode_t node;
  cudaGraph_t graph = new_graph(&node, &parameters);
  run_with_scale(graph, 2);
  cudaGraphKernelNodeSetParams(node, &parameters);
  run_with_scale(graph, 3);

  cudaStream_t stream;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  read_scale<<<1, 1, 0, stream>>>(out);
  cudaStreamEndCapture(stream, &graph);
  run_with_scale(graph, 4);
  upload_inside_graph(5);
}

// `other` is a kernel of another file.
extern "C" int change_kernel(void *other) {
  cudaKernelNodeParams first = parameters;
  first.func = other;
  cudaGraphNode_t node;
  new_graph(&node, &first);
  return cudaGraphKernelNodeSetParams(node, &parameters);
}
