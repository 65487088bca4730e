cmake_minimum_required(VERSION 3.19)
project(tally_tens LANGUAGES CXX CUDA)
set(STEP 10)
include(../module.cmake)
