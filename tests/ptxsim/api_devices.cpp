// The runtime's calls that find, describe and choose devices.

#include "tests/ptxsim/node.hpp"

using namespace ptxsim;

namespace {

int driver_version() {
  const char* given = std::getenv("PTXSIM_DRIVER");
  return given == nullptr ? CUDART_VERSION : static_cast<int>(std::strtol(given, nullptr, 10));
}

cudaDeviceProp properties_of(const Context& device) {
  const Card& card = device.card;
  cudaDeviceProp p{};
  p.uuid.bytes[0] = static_cast<char>(device.slot);
  card.name.copy(p.name, sizeof p.name - 1);
  p.major = card.capability / 10;
  p.minor = card.capability % 10;
  p.multiProcessorCount = card.processors;
  p.totalGlobalMem = std::size_t(card.mebibytes) << 20;
  p.warpSize = warp_size;
  p.maxThreadsPerBlock = p.maxThreadsDim[0] = p.maxThreadsDim[1] = 1024;
  p.maxThreadsDim[2] = 64;
  p.maxGridSize[0] = 0x7fffffff;
  p.maxGridSize[1] = p.maxGridSize[2] = 65535;
  p.maxThreadsPerMultiProcessor = card.threads_per_processor;
  p.maxBlocksPerMultiProcessor = card.blocks_per_processor;
  p.regsPerBlock = p.regsPerMultiprocessor = registers_per_block;
  p.sharedMemPerBlock = default_shared;
  p.sharedMemPerBlockOptin = card.shared_opt_in;
  p.sharedMemPerMultiprocessor = card.shared_per_processor;
  p.reservedSharedMemPerBlock = card.shared_reserved;
  p.unifiedAddressing = 1;
  return p;
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  if (driver_version() / 1000 < CUDART_VERSION / 1000) return last_error = cudaErrorInsufficientDriver;
  *count = 0;
  return query([&] { *count = static_cast<int>(node().devices.size()); });
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = driver_version();
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  return query([&] { *device = current; });
}

cudaError_t cudaSetDevice(int device) {
  return query([&] {
    if (context(device).state == "busy") fail(cudaErrorDevicesUnavailable, "");
    current = device;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return call([&] {
    context(current).waits_asleep = (flags & cudaDeviceScheduleMask) == cudaDeviceScheduleBlockingSync;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call([] { finish_device(current); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return query([&] { *properties = properties_of(context(device)); });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return query([&] {
    const cudaDeviceProp p = properties_of(context(device));
    const std::map<cudaDeviceAttr, std::size_t> known{
        {cudaDevAttrComputeCapabilityMajor, p.major},
        {cudaDevAttrComputeCapabilityMinor, p.minor},
        {cudaDevAttrMultiProcessorCount, p.multiProcessorCount},
        {cudaDevAttrSingleToDoublePrecisionPerfRatio, context(device).card.singles_per_double},
        {cudaDevAttrWarpSize, p.warpSize},
        {cudaDevAttrMaxThreadsPerBlock, p.maxThreadsPerBlock},
        {cudaDevAttrMaxThreadsPerMultiProcessor, p.maxThreadsPerMultiProcessor},
        {cudaDevAttrMaxGridDimX, p.maxGridSize[0]},
        {cudaDevAttrMaxRegistersPerMultiprocessor, p.regsPerMultiprocessor},
        {cudaDevAttrMaxSharedMemoryPerBlock, p.sharedMemPerBlock},
        {cudaDevAttrMaxSharedMemoryPerBlockOptin, p.sharedMemPerBlockOptin},
        {cudaDevAttrMaxSharedMemoryPerMultiprocessor, p.sharedMemPerMultiprocessor},
        {cudaDevAttrReservedSharedMemoryPerBlock, p.reservedSharedMemPerBlock}};
    if (!known.contains(attribute)) fail(cudaErrorNotSupported, "attribute ", attribute, " is not modelled");
    *value = static_cast<int>(known.at(attribute));
  });
}

}  // extern "C"
