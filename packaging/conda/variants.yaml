# What conda-forge's own pinning would supply. cudasep needs glibc 2.28.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
c_compiler_version: ["13"]
cxx_compiler_version: ["13"]
