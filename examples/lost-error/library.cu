__global__ void idle() {}

// No GPU takes a block this large. As is usual, checking the launch is left to the caller.
extern "C" void launch_too_many_threads() { idle<<<1, 5000>>>(); }
