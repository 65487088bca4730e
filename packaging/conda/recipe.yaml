# rattler-build build --recipe packaging/conda -c conda-forge
package:
  name: cudasep
  version: 1.0.0

source:
  path: ../..
  filter:
    exclude: [.deps, build, dist, output]

build:
  number: 0
  skip: not linux
  script: make -j"$CPU_COUNT" install PREFIX="$PREFIX"

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }} # for libstdc++, whose demangler the programs use
    - ${{ stdlib('c') }}
    - make >=4.2
    - pkg-config
  host:
    - lz4-c
    - xxhash >=0.8
    - zstd

tests:
  - package_contents:
      bin: [cudasep, cudasep-cc, cudasep-link]
      files: [share/cmake/cudasep/cudasep-config.cmake]
  - requirements:
      run: [cuda-nvcc, cuda-cudart-dev, cuda-version 12.9.*, make]
    script:
      - cudasep new shared-libraries project
      - make -C project CUDASEP_ARCHS=80 check

about:
  summary: CUDA separable compilation that works across shared libraries
  license: MIT
  license_file: LICENSE
