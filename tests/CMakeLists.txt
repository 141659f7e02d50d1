if(WEIGHTSCAPE_HAS_CUDA)
  add_subdirectory(ptxsim)
endif()

find_package(GTest QUIET)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
find_library(GMP_LIBRARY NAMES libgmp.a gmp)
if(NOT GTest_FOUND OR NOT RANDOM123_INCLUDE_DIR OR NOT GMP_LIBRARY)
  message(STATUS "No tests: they need GoogleTest, Random123 and GMP")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_library(test_objects OBJECT EXCLUDE_FROM_ALL support.cpp reference.cpp exact_reference.cpp structured_networks.cpp ${sources})
target_link_libraries(test_objects PUBLIC weightscape_commands weightscape_program GTest::gtest Eigen3::Eigen ${GMP_LIBRARY})
target_include_directories(test_objects SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
set_source_files_properties(host/occupancy_test.cpp PROPERTIES COMPILE_DEFINITIONS WEIGHTSCAPE_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_compile_options(test_objects PRIVATE -O1)
target_precompile_headers(test_objects PRIVATE <gtest/gtest.h> <filesystem> <fstream> <random> <fmt/core.h>)

add_executable(weightscape-tests EXCLUDE_FROM_ALL $<TARGET_OBJECTS:weightscape_api>)
target_link_libraries(weightscape-tests PRIVATE test_objects GTest::gtest_main)

# The small suites, on back ends that this machine may lack.
add_executable(weightscape-sim-tests EXCLUDE_FROM_ALL simulated_main.cpp $<TARGET_OBJECTS:weightscape_api>)
target_link_libraries(weightscape-sim-tests PRIVATE test_objects)
if(WEIGHTSCAPE_HAS_CUDA)
  run_on_ptxsim(weightscape-sim-tests)
  add_dependencies(weightscape-sim-tests weightscape-sim ptxsim-selftest)
endif()
if(TARGET core-sim)
  add_dependencies(weightscape-sim-tests core-sim)
endif()
# The linker takes these in place of the real ones in the archive. Without optimisation they are quick to build.
if(TARGET weightscape_avx512)
  list(TRANSFORM WEIGHTSCAPE_CPU_SOURCES PREPEND ../kernels/)
  add_library(avx512_on_avx2 OBJECT EXCLUDE_FROM_ALL ${WEIGHTSCAPE_CPU_SOURCES} ../kernels/cpu/cpu_device.cpp)
  target_compile_definitions(avx512_on_avx2 PRIVATE WS_TARGET=avx512 flatten=noinline)
  target_compile_options(avx512_on_avx2 PRIVATE -O0 -mavx2 -mfma -include tests/avx512_on_avx2.hpp)
  target_link_libraries(avx512_on_avx2 PRIVATE weightscape_options)
  target_link_libraries(weightscape-sim-tests PRIVATE avx512_on_avx2)
endif()

add_library(faults MODULE EXCLUDE_FROM_ALL faults.cpp)
add_dependencies(weightscape-tests faults)

add_test(NAME weightscape-tests COMMAND weightscape-tests)
add_test(NAME weightscape-sim-tests COMMAND weightscape-sim-tests)

# These have builds of their own. Here they are only kept compiling, and known to the linter.
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL fuzz/affine.cpp fuzz/table.cpp ../examples/cpp/main.cpp)
target_link_libraries(built_elsewhere PRIVATE weightscape_host)
target_include_directories(built_elsewhere PRIVATE ../tools/library)
add_dependencies(weightscape-tests built_elsewhere)
