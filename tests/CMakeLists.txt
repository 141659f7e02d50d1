find_package(GTest QUIET)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
if(NOT GTest_FOUND OR NOT RANDOM123_INCLUDE_DIR)
  message(STATUS "No tests: they need GoogleTest and Random123")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(weightscape-tests EXCLUDE_FROM_ALL support.cpp reference.cpp ${sources} $<TARGET_OBJECTS:weightscape_api>)
target_link_libraries(weightscape-tests PRIVATE weightscape_commands weightscape_program GTest::gtest_main Eigen3::Eigen)
target_include_directories(weightscape-tests SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_compile_options(weightscape-tests PRIVATE -O1)
target_precompile_headers(weightscape-tests PRIVATE <gtest/gtest.h> <filesystem> <fstream> <random> <fmt/core.h>)

# The CUDA back end's own sources, compiled as C++ for Thrust's host system.
if(WEIGHTSCAPE_HAS_CUDA)
  list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_headers)
endif()
find_path(THRUST_INCLUDE_DIR thrust/device_vector.h HINTS ${toolkit_headers}/cccl ${toolkit_headers} /usr/local/cuda/include/cccl)
if(THRUST_INCLUDE_DIR)
  add_library(weightscape_emulated OBJECT EXCLUDE_FROM_ALL ${WEIGHTSCAPE_CUDA_SOURCES})
  set_source_files_properties(${WEIGHTSCAPE_CUDA_SOURCES} PROPERTIES LANGUAGE CXX)
  target_link_libraries(weightscape_emulated PRIVATE weightscape_options)
  target_include_directories(weightscape_emulated SYSTEM PRIVATE ${THRUST_INCLUDE_DIR} ${THRUST_INCLUDE_DIR}/..)
  target_compile_definitions(weightscape_emulated PRIVATE WS_TARGET=emulated WS_EMULATE_CUDA THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  target_compile_options(weightscape_emulated PRIVATE -O1)
  target_link_libraries(weightscape-tests PRIVATE weightscape_emulated)
  target_compile_definitions(weightscape-tests PRIVATE WS_HAS_EMULATED_CUDA)
endif()

add_library(faults MODULE EXCLUDE_FROM_ALL faults.cpp)
add_dependencies(weightscape-tests faults)

add_test(NAME weightscape-tests COMMAND weightscape-tests)

# scripts/fuzz builds these with libFuzzer. Here they are only kept compiling, and known to the linter.
add_library(fuzzers OBJECT EXCLUDE_FROM_ALL fuzz/affine.cpp fuzz/table.cpp)
target_link_libraries(fuzzers PRIVATE weightscape_host)
add_dependencies(weightscape-tests fuzzers)
