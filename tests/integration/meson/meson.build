# Knows nothing of cudasep.
project('two-libraries', 'cpp', 'cuda')
example = '../../../examples/two-libraries'
add_project_arguments('-rdc=true', '-arch=' + get_option('arch'), language: 'cuda')
add_project_link_arguments('-arch=' + get_option('arch'), '-cudart=shared', language: 'cuda')

common = static_library('common', example / 'common.cu')
a = shared_library('a', example / 'a.cu', link_with: common)
b = shared_library('b', example / 'b.cu', link_with: common)
executable('main', '../../scenarios/main.cpp', link_with: [a, b])
