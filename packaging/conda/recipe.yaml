# rattler-build build --recipe packaging/conda
context:
  version: 0.1.0

package:
  name: cudaaudit
  version: ${{ version }}

source:
  path: ../..

build:
  number: 0
  script: >-
    ${{ PYTHON }} -m pip install . --no-deps --no-build-isolation -Csetup-args=-Dlibyaml=$PREFIX
  dynamic_linking:
    # The module must keep needing nothing, so it is given no run path.
    binary_relocation: false

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
    - ninja
  host:
    - meson-python
    - pip
    - python
    - yaml
  run:
    - python
  ignore_run_exports:
    by_name:
      # It is linked in.
      - yaml

tests:
  - script:
      - cudaaudit run -- true
      - python -c "import cudaaudit; cudaaudit.attach()"

about:
  summary: Gives a process one consistent set of NVIDIA's CUDA libraries
  license: MIT
  license_file: COPYING
