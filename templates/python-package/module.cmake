# One extension module, named after the project, whose kernel adds STEP.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_library(CORE tally_core PATH_SUFFIXES tally_core REQUIRED)
get_filename_component(core_folder "${CORE}" DIRECTORY)

add_library(kernels MODULE ${CMAKE_CURRENT_LIST_DIR}/module.cu)
set_target_properties(kernels PROPERTIES PREFIX "" SUFFIX .abi3.so CUDA_SEPARABLE_COMPILATION ON)
target_compile_definitions(kernels PRIVATE STEP=${STEP} Py_LIMITED_API=0x03090000)
target_include_directories(kernels PRIVATE "${core_folder}")
target_link_libraries(kernels PRIVATE Python::Module "${CORE}")
install(TARGETS kernels DESTINATION ${PROJECT_NAME})
install(FILES ${CMAKE_CURRENT_LIST_DIR}/module.py DESTINATION ${PROJECT_NAME} RENAME __init__.py)
