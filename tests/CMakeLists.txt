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

add_system(ikeda Ikeda tests/kernels/ikeda.hpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_library(test_objects OBJECT EXCLUDE_FROM_ALL support.cpp reference.cpp exact_reference.cpp structured_networks.cpp ${sources})
target_link_libraries(test_objects PUBLIC ikeda weightscape_commands weightscape_program GTest::gtest Eigen3::Eigen ${GMP_LIBRARY})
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
# The linker takes these in place of the real ones in the archives. Without optimisation they are quick to build,
# and they check the kernels' contracts.
function(add_avx512_on_avx2 system header)
  set(objects avx512_on_avx2_${system})
  add_back_end(${objects} avx512 ${system} ${header} ${cpu_sources} ${ARGN})
  set_target_properties(${objects} PROPERTIES UNOPTIMISED ON)
  target_compile_definitions(${objects} PRIVATE flatten=noinline)
  target_compile_options(${objects} PRIVATE -O0 -UNDEBUG -mavx2 -mfma -include tests/avx512_on_avx2.hpp)
  target_link_libraries(weightscape-sim-tests PRIVATE ${objects})
endfunction()
if(TARGET network_avx512)
  add_avx512_on_avx2(Network kernels/system/network/network.hpp ../kernels/cpu/cpu_device.cpp)
  add_avx512_on_avx2(Compiled kernels/system/equations/equations.hpp)
  add_avx512_on_avx2(Ikeda tests/kernels/ikeda.hpp)
endif()

add_library(faults MODULE EXCLUDE_FROM_ALL faults.cpp)
add_dependencies(weightscape-tests faults)

add_test(NAME weightscape-tests COMMAND weightscape-tests)
add_test(NAME weightscape-sim-tests COMMAND weightscape-sim-tests)

# These have builds of their own. Here they are only kept compiling, and known to the linter.
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL fuzz/formula.cpp fuzz/table.cpp ../examples/cpp/main.cpp)
target_link_libraries(built_elsewhere PRIVATE weightscape_host)
target_include_directories(built_elsewhere PRIVATE ../tools/library)
add_dependencies(weightscape-tests built_elsewhere)
