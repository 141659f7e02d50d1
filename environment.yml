# Everything needed to build and plot, without root. See docs/cluster.md.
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
  - eigen
  - fmt
  - nlohmann_json
  - tomlplusplus
  - openmpi
  - python>=3.11
  - h5py
  - matplotlib-base
