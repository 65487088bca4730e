cmake_minimum_required(VERSION 3.19)
project(tally_ones LANGUAGES CXX CUDA)
set(STEP 1)
include(../module.cmake)
