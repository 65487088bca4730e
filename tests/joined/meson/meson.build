project('counter', 'cpp', 'cuda', default_options: ['b_lundef=false'])
flags = ['-rdc=true', '-arch=' + get_option('arch')]
runtime = ['-cudart=shared']

core = shared_library('core', '../counter/core.cu', cuda_args: flags, link_args: runtime)
a = shared_library('a', '../counter/a.cu', cuda_args: flags, link_args: runtime, link_with: core)
b = shared_library('b', '../counter/b.cu', cuda_args: flags, link_args: runtime, link_with: core)
executable('main', '../../scenarios/main.cpp', link_with: [a, b])
