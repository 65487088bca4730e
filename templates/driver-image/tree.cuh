#pragma once

__global__ void child(int parent);
