cmake_minimum_required(VERSION 3.19)
project(user C)
find_package(counter REQUIRED)

file(WRITE "${CMAKE_BINARY_DIR}/main.c" "int run_a(void);\nint main(void) { return run_a() < 0; }\n")
add_executable(main "${CMAKE_BINARY_DIR}/main.c")
target_link_libraries(main PRIVATE counter::a)
