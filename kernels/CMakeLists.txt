add_library(weightscape_kernels STATIC device.cpp cpu/cpu_device.cpp)
target_link_libraries(weightscape_kernels PUBLIC weightscape_options)

if(WEIGHTSCAPE_HAS_CUDA)
  add_library(weightscape_cuda OBJECT cuda/cuda_device.cu cuda/queue.cu)
  target_link_libraries(weightscape_cuda PRIVATE weightscape_options)
  target_compile_definitions(weightscape_cuda PRIVATE WS_TARGET=gpu)
  compile_for_cards(weightscape_cuda)
  target_sources(weightscape_kernels PRIVATE $<TARGET_OBJECTS:weightscape_cuda>)
  # A program with the property OWN_CUDA_RUNTIME brings another in its place.
  target_link_libraries(weightscape_kernels PRIVATE $<$<NOT:$<BOOL:$<TARGET_PROPERTY:OWN_CUDA_RUNTIME>>>:CUDA::cudart_static>)
else()
  target_sources(weightscape_kernels PRIVATE cuda/absent.cpp)
endif()

add_system(network Network kernels/system/network/network.hpp)
