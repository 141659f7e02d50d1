# Everything needed to build and plot, without root. See docs/install.md.
name: weightscape
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=16
  - cmake>=4.4
  - ninja
  - hdf5
  - cli11
  - libboost-headers
  - eigen
  - fmt
  - nlohmann_json
  - tomlplusplus
  - llvmdev=22
  - zlib
  - zstd
  - openmpi
  - python>=3.11
  - pip
  - h5py
  - matplotlib-base
