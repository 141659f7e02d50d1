# A stand-in for the CUDA runtime, which interprets a program's PTX. See docs/gpu.md.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ptxsim OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ptxsim PRIVATE weightscape_options PUBLIC ${CMAKE_DL_LIBS})
target_include_directories(ptxsim SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(ptxsim PRIVATE -march=native -frounding-math -fno-semantic-interposition)

function(run_on_ptxsim program)
  set_target_properties(${program} PROPERTIES OWN_CUDA_RUNTIME ON)
  target_link_libraries(${program} PRIVATE ptxsim)
endfunction()

add_executable(weightscape-sim EXCLUDE_FROM_ALL)
target_link_libraries(weightscape-sim PRIVATE weightscape_main)
run_on_ptxsim(weightscape-sim)

if(TARGET _core)
  add_library(core-sim MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:_core>)
  get_target_property(libraries _core LINK_LIBRARIES)
  target_link_libraries(core-sim PRIVATE ${libraries})
  run_on_ptxsim(core-sim)
  add_dependencies(core-sim _core)
endif()

add_executable(ptxsim-selftest EXCLUDE_FROM_ALL selftest.cu)
set_target_properties(ptxsim-selftest PROPERTIES CUDA_ARCHITECTURES 80 LINKER_LANGUAGE CXX)
target_compile_options(ptxsim-selftest PRIVATE --fmad=false -lineinfo -Xcompiler=-ffp-contract=off)
run_on_ptxsim(ptxsim-selftest)
