// Ways in which real libraries mix host state with device state. idioms.bats picks some with -DWITH_NAME, and
// compiles this file as library a, as library b and, if they have a common object, as that.
// Each idiom is a function that the program calls in a, in b and in a again; idioms.bats has the right
// values.
#include "../scenarios/library.cuh"
#include <cstdio>
#include <mutex>

// STATE(name): a device variable, in the common object or in a header. COMMON(head, body): a host function.
#if defined(IS_COMMON)
#define STATE(name) __device__ int name;
#define COMMON(head, ...) head __VA_ARGS__
#elif defined(HAS_COMMON)
#define STATE(name) extern __device__ int name;
#define COMMON(head, ...) head;
#else
#define STATE(name) inline __device__ int name;
#define COMMON(head, ...) inline head __VA_ARGS__
#endif

// The variable, a kernel that reads it, and a host function that launches the kernel.
#define READABLE(name)                                                                                       \
  STATE(name)                                                                                                \
  template <class Tag> __global__ void read_##name(int *out) { *out = name; }                                \
  template <class Tag = void> int get_##name() {                                                             \
    return result_of([](int *out) { read_##name<Tag><<<1, 1>>>(out); });                                     \
  }

#ifdef IS_COMMON
#define IDIOM(name) template <class Never> int unused_##name()
#else
#define IDIOM(name) extern "C" int OWN(name)()
#endif

struct OWN(Tag) {};
static __global__ void OWN(nothing)(int *) {}
[[maybe_unused]] static void launch_own_kernel() {
  result_of([](int *out) { OWN(nothing)<<<1, 1>>>(out); });
}

#ifdef WITH_singleton
inline int &calls() {
  static int count;
  return count;
}
IDIOM(singleton) {
  launch_own_kernel();
  return ++calls();
}
#endif

#ifdef WITH_pool
inline int pools_made;
inline void *pool() {
  static void *memory;
  if (!memory && cudaMalloc(&memory, 64) == cudaSuccess) pools_made++;
  return memory;
}
IDIOM(pool) {
  cudaMemset(pool(), 0, 64);
  launch_own_kernel();
  return pools_made;
}
#endif

#ifdef WITH_counted_launch
READABLE(serial)
inline int launch_next() {
  static int count;
  int next = ++count;
  cudaMemcpyToSymbol(serial, &next, sizeof next);
  return get_serial();
}
IDIOM(counted_launch) { return launch_next(); }
#endif

#ifdef WITH_flag_guard
READABLE(flagged)
inline void upload_flagged() {
  static bool done;
  int value = 7;
  if (!done) cudaMemcpyToSymbol(flagged, &value, sizeof value);
  done = true;
}
IDIOM(flag_guard) {
  upload_flagged();
  return get_flagged();
}
#endif

#ifdef WITH_static_guard
READABLE(initial)
inline void upload_initial() {
  static const int value = 8;
  static const cudaError_t result = cudaMemcpyToSymbol(initial, &value, sizeof value);
  (void)result;
}
IDIOM(static_guard) {
  upload_initial();
  return get_initial();
}
#endif

#ifdef WITH_call_once
READABLE(once)
inline void upload_once() {
  static std::once_flag flag;
  std::call_once(flag, [] {
    int value = 9;
    cudaMemcpyToSymbol(once, &value, sizeof value);
  });
}
IDIOM(call_once) {
  upload_once();
  return get_once();
}
#endif

#ifdef WITH_setter
READABLE(setting)
COMMON(void set(int value), { cudaMemcpyToSymbol(setting, &value, sizeof value); })
IDIOM(setter) {
  set(10 * NUMBER);
  return get_setting<OWN(Tag)>();
}
#endif

#ifdef WITH_table
READABLE(tabled)
COMMON(void set_tabled(int value), { cudaMemcpyToSymbol(tabled, &value, sizeof value); })
inline void (*const operations[])(int) = {set_tabled, nullptr};
IDIOM(table) {
  volatile int first = 0;
  operations[first](20 + NUMBER);
  return get_tabled();
}
#endif

#ifdef WITH_virtual_call
READABLE(dispatched)
struct Backend {
  virtual int run(int value) {
    cudaMemcpyToSymbol(dispatched, &value, sizeof value);
    return get_dispatched();
  }
};
IDIOM(virtual_call) {
  static Backend backend, *volatile chosen = &backend;
  return chosen->run(30 + NUMBER);
}
#endif

#ifdef WITH_hook
// The program overrides it.
extern "C" __attribute__((weak)) int on_launch() { return cudaDeviceSynchronize(); }
IDIOM(hook) {
  launch_own_kernel();
  return on_launch();
}
#endif

#ifdef WITH_mock
// The program overrides it, although it is strong.
extern "C" __attribute__((noinline)) int OWN(allocate)() {
  void *memory;
  return cudaMalloc(&memory, 4);
}
IDIOM(mock) {
  launch_own_kernel();
  return OWN(allocate)();
}
#endif
