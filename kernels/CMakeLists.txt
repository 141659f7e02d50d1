# Each name has a file in cpu/ and one in cuda/, which instantiate its kernels.
set(launches spectrum memory orbit)
list(TRANSFORM launches REPLACE "(.+)" "cpu/\\1.cpp" OUTPUT_VARIABLE cpu_sources)
list(TRANSFORM launches REPLACE "(.+)" "cuda/\\1.cu" OUTPUT_VARIABLE cuda_sources)
set(per_set_sources ${cpu_sources} cpu/spectrum_large.cpp cpu/spectrum_lone.cpp)
set(WEIGHTSCAPE_CPU_SOURCES ${per_set_sources} PARENT_SCOPE)

add_library(weightscape_kernels STATIC device.cpp cpu/cpu_device.cpp)
target_link_libraries(weightscape_kernels PUBLIC weightscape_options)

function(add_instruction_set name)
  add_library(weightscape_${name} OBJECT ${per_set_sources})
  target_link_libraries(weightscape_${name} PRIVATE weightscape_options)
  target_compile_definitions(weightscape_${name} PRIVATE WS_TARGET=${name})
  target_compile_options(weightscape_${name} PRIVATE ${ARGN})
  target_sources(weightscape_kernels PRIVATE $<TARGET_OBJECTS:weightscape_${name}>)
  # They share their source and start no threads, and are slow to build with checks.
  if(NOT name STREQUAL avx2 OR WEIGHTSCAPE_SANITIZE STREQUAL thread)
    set_target_properties(weightscape_${name} PROPERTIES UNSANITIZED ON)
  endif()
endfunction()

# Interleaves independent chains of operations, which GCC leaves to the processor on x86.
set_source_files_properties(${cpu_sources} PROPERTIES COMPILE_OPTIONS "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<NOT:${sanitized}>>:-fschedule-insns;-fsched-pressure>")
set_source_files_properties(cpu/spectrum_lone.cpp PROPERTIES COMPILE_OPTIONS "$<$<NOT:${sanitized}>:-O3>")

add_instruction_set(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_instruction_set(avx2 -mavx2 -mfma)
  add_instruction_set(avx512 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mprefer-vector-width=512 -Wno-uninitialized)
endif()

if(WEIGHTSCAPE_HAS_CUDA)
  add_library(weightscape_cuda OBJECT ${cuda_sources} cuda/cuda_device.cu cuda/queue.cu)
  set_target_properties(weightscape_cuda PROPERTIES CUDA_RUNTIME_LIBRARY None CUDA_ARCHITECTURES OFF)
  target_link_libraries(weightscape_cuda PRIVATE weightscape_options)
  target_compile_definitions(weightscape_cuda PRIVATE WS_TARGET=gpu)
  target_compile_options(weightscape_cuda PRIVATE --threads=0 -Xfatbin=-compress-all ${WEIGHTSCAPE_GENCODE})
  target_sources(weightscape_kernels PRIVATE $<TARGET_OBJECTS:weightscape_cuda>)
  # A program with the property OWN_CUDA_RUNTIME brings another in its place.
  target_link_libraries(weightscape_kernels PRIVATE $<$<NOT:$<BOOL:$<TARGET_PROPERTY:OWN_CUDA_RUNTIME>>>:CUDA::cudart_static>)
else()
  target_sources(weightscape_kernels PRIVATE cuda/absent.cpp)
endif()
