#include <unistd.h>
#include <cstring>
#include <fstream>
#include <list>

#include "tests/ptxsim/fatbin.hpp"
#include "tests/ptxsim/kernels.hpp"

namespace ptxsim {
namespace {

struct FatBinary {
  const void* data;
  std::map<int, Image> images{};  // by device, like the modules
  std::map<int, Module> modules{};
};

struct Kernel {
  FatBinary* binary;
  std::string name;
};

struct Registry {
  std::list<FatBinary> binaries;
  std::map<const void*, Kernel> kernels;
};

// Never destroyed, since it reports at exit.
Registry& registry() {
  static Registry& one = *new Registry;
  return one;
}

[[gnu::destructor]] void report_all_counts() {
  for (const FatBinary& binary : registry().binaries) {
    for (const auto& [device, module] : binary.modules) {
      for (const auto& [name, program] : module.programs) {
        if (program) report_counts(*program);
      }
    }
  }
}

Module& module_of(FatBinary& binary, int device) {
  if (!binary.modules.contains(device)) {
    const Card& card = context(device).card;
    const Image& image = binary.images[device] = read_image(binary.data, card.capability);
    if (!image.ptx) fail(cudaErrorNoKernelImageForDevice, "no code for compute capability ", card.capability);
    binary.modules.try_emplace(device, image.ptx, device, card.capability >= 90 ? card.shared_reserved : 0);
  }
  return binary.modules.at(device);
}

void log_launch(const Launch& launch) {
  const char* path = std::getenv("PTXSIM_LAUNCHES");
  if (path == nullptr) return;
  const Context& device = context(launch.device);
  // In one write, since ranks share the file.
  std::ofstream(path, std::ios::app) << text(
      R"({"process": )", getpid(), R"(, "card": )", device.slot, R"(, "blocks": )",
      u64{launch.grid.x} * launch.grid.y * launch.grid.z, R"(, "spins": )",
      device.waits_asleep ? "false" : "true", R"(, "kernel": ")", launch.program->name, "\"}\n");
}

void fail_if_asked(int device) {
  static u64 launches = 0;
  const char* doomed = std::getenv("PTXSIM_FAIL_LAUNCH");
  if (doomed != nullptr && std::strtoull(doomed, nullptr, 10) == ++launches)
    fail(cudaErrorLaunchFailure, "launch ", doomed, " fails, as PTXSIM_FAIL_LAUNCH asks");
  if (context(device).state == "broken") fail(cudaErrorLaunchFailure, "the card is broken");
}

}  // namespace

void* register_fat_binary(const void* data) { return &registry().binaries.emplace_back(data); }

void register_kernel(void* fat_binary, const void* key, const char* name) {
  registry().kernels[key] = {static_cast<FatBinary*>(fat_binary), name};
}

Program& program_of(const void* key) {
  if (!registry().kernels.contains(key)) fail(cudaErrorInvalidDeviceFunction, "an unknown kernel");
  const Kernel& kernel = registry().kernels[key];
  Program* program = module_of(*kernel.binary, current).kernel(kernel.name);
  if (program == nullptr) fail(cudaErrorSymbolNotFound, "there is no kernel ", kernel.name);
  program->machine_registers = kernel.binary->images[current].registers[kernel.name];
  return *program;
}

std::size_t dynamic_limit(const Program& program) {
  return program.granted_shared >= 0 ? program.granted_shared : default_shared - program.static_shared;
}

// Registers are given out 8 at a time, and to each of a processor's four quarters.
int warps_with_registers(const Program& program) {
  return registers_per_block / 4 / (std::max(1, (program.machine_registers + 7) / 8) * 8 * warp_size) * 4;
}

void launch(const void* key, const Configuration& c, void** arguments) {
  Program& program = program_of(key);
  CUstream_st& stream = resolve(c.stream);
  const u64 threads = u64{c.block.x} * c.block.y * c.block.z;
  const auto require = [&](bool holds, cudaError_t code, const auto&... why) {
    if (!holds) fail(code, why..., "\n  in ", program.name);
  };
  require(stream.device == current, cudaErrorInvalidResourceHandle, "the stream belongs to device ",
          stream.device);
  require(c.grid.x - 1 < 0x7fffffff && c.grid.y - 1 < 65535 && c.grid.z - 1 < 65535,
          cudaErrorInvalidConfiguration, "a grid of ", c.grid.x, " x ", c.grid.y, " x ", c.grid.z, " blocks");
  require(threads - 1 < program.most_threads && c.block.z <= 64, cudaErrorInvalidConfiguration, "a block of ",
          threads, " threads");
  require(threads <= u64(warps_with_registers(program)) * warp_size, cudaErrorLaunchOutOfResources,
          "too many registers");
  require(program.parameter_bytes <= most_parameter_bytes, cudaErrorInvalidValue,
          "too many bytes of parameters");
  require(program.static_shared <= default_shared && c.shared <= dynamic_limit(program),
          cudaErrorInvalidValue, "too much shared memory: ", program.static_shared, " static and ", c.shared,
          " dynamic bytes");
  Launch made{&program, current, c.grid, c.block, c.shared, std::vector<std::byte>(program.parameter_bytes)};
  for (const auto& [offset, bytes] : program.parameters)
    std::memcpy(&made.parameters[offset], *arguments++, bytes);
  enqueue(stream, [made] {
    try {
      log_launch(made);
      fail_if_asked(made.device);
      execute(made);
    } catch (const Fault& fault) {
      context(made.device).sticky = fault.code;
      throw;
    }
  });
}

}  // namespace ptxsim
