# Everything needed to build and plot, without root. See docs/install.md.
name: weightscape
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=13
  - cmake
  - ninja
  - hdf5
  - cli11
  - libboost-headers
  - eigen
  - fmt
  - nlohmann_json
  - tomlplusplus
  - llvmdev=19
  - zlib
  - zstd
  - openmpi
  - python>=3.11
  - pip
  - h5py
  - matplotlib-base
