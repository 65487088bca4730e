// Runs NVIDIA's tools for device link-time optimization (-dlto). Two things need care.
//
// nvlink loads the optimizer from nvvm/lib64/libnvvm.so. pip's toolkits have that library elsewhere, so the
// tools are shown a temporary folder with the usual layout.
//
// nvlink compiles on one thread unless it is given -split-compile. cudasep gives it, with as many threads as
// Make has job slots free. The image is that of `nvcc -split-compile=0`, whatever the number of threads.
#pragma once
#include "base/jobs.h"
#include "link/nvidia/recipe.h"

// For a job whose command is nvlink or ptxas. It gets no threads if it has a -split-compile option already,
// or if the toolkit cannot be trusted with them. This takes the job's `prepare`, `conclude` and
// `most_threads`.
void give_threads(Job *job, Toolkit *toolkit);

// A command of nvlink with -dlto gets a -nvvmpath that works, in place of any that it has. `recipe` is any of
// this toolkit's.
void set_nvvm_path(Strings *argv, const Recipe *recipe);

// The start of an nvcc command that can link with -dlto. If it is more than nvcc's path, it depends on
// temporary files.
Strings nvcc_for_lto(Toolkit *toolkit, const Recipe *recipe);
