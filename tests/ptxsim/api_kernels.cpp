// The runtime's calls for kernels, and those that nvcc's own code makes.

#include <algorithm>
#include <fstream>
#include <list>

#include "tests/ptxsim/kernels.hpp"

using namespace ptxsim;

namespace {

thread_local std::vector<Configuration> configurations;

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc chose these names.

void** __cudaRegisterFatBinary(void* data) { return static_cast<void**>(register_fat_binary(data)); }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaRegisterVar(void**, char*, char*, const char*, int, std::size_t, int, int) {}

void __cudaRegisterFunction(void** binary, const char* key, char*, const char* name, int, uint3*, uint3*,
                            dim3*, dim3*, int*) {
  register_kernel(static_cast<void*>(binary), key, name);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, std::size_t shared, cudaStream_t stream) {
  configurations.push_back({grid, block, shared, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, std::size_t* shared, void* stream) {
  const Configuration c = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared, *static_cast<cudaStream_t*>(stream)) =
      std::tie(c.grid, c.block, c.shared, c.stream);
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* key) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(key));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               std::size_t shared, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, cudaStream_t stream) {
  return call([&] { launch(function, {grid, block, shared, stream}, arguments); });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* c, const void* function, void** arguments) {
  return call([&] {
    if (c->numAttrs != 0) fail(cudaErrorNotSupported, "launch attributes are not modelled");
    launch(function, {c->gridDim, c->blockDim, c->dynamicSmemBytes, c->stream}, arguments);
  });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption*, void**, unsigned,
                                cudaLibraryOption*, void**, unsigned) {
  return call([&] {
    if (const char* folder = std::getenv("PTXSIM_LIBRARIES")) {
      const std::string_view ptx = static_cast<const char*>(code);
      std::ofstream(text(folder, "/", std::hash<std::string_view>()(ptx), ".ptx")) << ptx;
    }
    *library = static_cast<cudaLibrary_t>(register_fat_binary(code));
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call([&] {
    static std::list<char> keys;
    *kernel = reinterpret_cast<cudaKernel_t>(&keys.emplace_back());
    register_kernel(library, *kernel, name);
    program_of(*kernel);
  });
}
#endif

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return call([&] {
    Program& program = program_of(function);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) return;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      fail(cudaErrorNotSupported, "attribute ", attribute);
    if (value < 0 || program.static_shared + value > context(current).card.shared_opt_in)
      fail(cudaErrorInvalidValue, "too much shared memory: ", program.static_shared, " static and ", value,
           " dynamic bytes");
    program.granted_shared = value;
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* a, const void* function) {
  return call([&] {
    const Program& program = program_of(function);
    *a = {};
    a->sharedSizeBytes = program.static_shared;
    a->maxDynamicSharedSizeBytes = static_cast<int>(dynamic_limit(program));
    a->maxThreadsPerBlock = std::min<int>(program.most_threads, warps_with_registers(program) * warp_size);
    a->numRegs = program.machine_registers;
    a->ptxVersion = program.module->target;
    a->binaryVersion = context(current).card.capability;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int threads, std::size_t shared,
                                                                   unsigned) {
  return call([&] {
    const Program& program = program_of(function);
    const Card& c = context(current).card;
    const int warps = std::min(warps_with_registers(program), c.threads_per_processor / warp_size);
    const std::size_t bytes = std::max<std::size_t>(1, program.static_shared + shared + c.shared_reserved);
    *blocks = std::min<int>({c.blocks_per_processor, warps / ((threads + 31) / 32),
                             static_cast<int>(c.shared_per_processor / bytes)});
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          std::size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, 0);
}

}  // extern "C"
