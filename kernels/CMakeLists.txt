add_library(weightscape_kernels STATIC device.cpp cpu/cpu_device.cpp)
target_link_libraries(weightscape_kernels PUBLIC weightscape_options)

if(WEIGHTSCAPE_HAS_CUDA)
  add_library(weightscape_cuda OBJECT cuda/cuda_device.cu cuda/queue.cu cuda/run_time.cu)
  target_link_libraries(weightscape_cuda PRIVATE weightscape_options)
  target_compile_definitions(weightscape_cuda PRIVATE WS_TARGET=gpu)
  compile_for_cards(weightscape_cuda)
  add_back_end(held_cuda gpu HeldNetwork kernels/system/network/held_network.hpp cuda/held_spectrum.cu)
  compile_for_cards(held_cuda)
  target_sources(weightscape_kernels PRIVATE $<TARGET_OBJECTS:weightscape_cuda> $<TARGET_OBJECTS:held_cuda>)
  # A program with the property OWN_CUDA_RUNTIME brings another in its place.
  target_link_libraries(weightscape_kernels PRIVATE $<$<NOT:$<BOOL:$<TARGET_PROPERTY:OWN_CUDA_RUNTIME>>>:CUDA::cudart_static>)
else()
  target_sources(weightscape_kernels PRIVATE cuda/absent.cpp)
endif()

add_system(network Network kernels/system/network/network.hpp)
add_system(equations Compiled kernels/system/equations/equations.hpp)

if(WEIGHTSCAPE_HAS_CUDA)
  list(GET WEIGHTSCAPE_GPUS 0 lowest)
  add_back_end(gaps gpu Compiled kernels/system/equations/equations.hpp cuda/gaps.cu)
  target_compile_definitions(gaps PRIVATE WS_PTX_ALONE)
  set_target_properties(gaps PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES ${lowest}-virtual)
  add_custom_command(OUTPUT gaps.c DEPENDS gaps $<TARGET_OBJECTS:gaps> COMMAND ${CMAKE_COMMAND}
    -DFROM=$<TARGET_OBJECTS:gaps> -DTO=gaps.c -DNAME=weightscape_kernels_with_gaps -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  target_sources(weightscape_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/gaps.c)
endif()
