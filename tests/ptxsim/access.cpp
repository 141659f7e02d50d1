// Loads, stores and atomics, each checked against what it may touch.

#include <cstring>

#include "tests/ptxsim/machine.hpp"

namespace ptxsim {
namespace {

u64 peek(const std::byte* data, int bytes) {
  u64 value = 0;
  bytes == 8   ? std::memcpy(&value, data, 8)
  : bytes == 4 ? std::memcpy(&value, data, 4)
  : bytes == 2 ? std::memcpy(&value, data, 2)
               : std::memcpy(&value, data, 1);
  return value;
}

void poke(std::byte* data, int bytes, u64 value) {
  bytes == 8   ? std::memcpy(data, &value, 8)
  : bytes == 4 ? std::memcpy(data, &value, 4)
               : std::memcpy(data, &value, bytes);
}

}  // namespace

std::byte* Machine::frame(const Warp& w, int lane) {
  return local_.data() + (w.first_thread + lane) * program_.local_bytes;
}

Machine::Location Machine::locate(const Warp& w, const Op& op, int lane, u64 address, u64 bytes) {
  Space space = op.space;
  if (space == Space::generic || space == Space::param) {
    const u64 window = address >> 56 << 56;
    space = window == shared_window  ? Space::shared
            : window == local_window ? Space::local
            : window == param_window ? Space::param
                                     : Space::global;
    if (space != Space::global) address -= window;
  } else if (space == Space::shared || space == Space::local) {
    address = static_cast<u32>(address);
  }
  const auto within = [&](u64 offset, u64 size, const char* name) {
    if (offset >= size || bytes > size - offset)
      fail(cudaErrorIllegalAddress, "out of bounds: ", bytes, " bytes at offset ", static_cast<i64>(offset),
           " of ", size, " bytes of ", name);
    return offset;
  };
  if ((address & (bytes - 1)) != 0)
    fail(cudaErrorMisalignedAddress, "misaligned: ", bytes, " bytes at 0x", std::hex, address);
  if (space == Space::local)
    return {space, frame(w, lane) + within(address, program_.local_bytes, "local memory"), nullptr};
  if (space == Space::shared) {
    const u64 offset = within(address - program_.shared_start, shared_.size(), "shared memory");
    return {space, &shared_[offset], &shared_history_[offset / 4]};
  }
  if (space == Space::param) {
    if (op.kind != Kind::load) fail(cudaErrorIllegalAddress, "a write to the kernel's parameters");
    return {
        space,
        const_cast<std::byte*>(&launch_.parameters[within(address, launch_.parameters.size(), "parameters")]),
        nullptr};
  }
  const Allocation* allocation = allocation_near(address);
  if (allocation == nullptr) fail(cudaErrorIllegalAddress, "not device memory: 0x", std::hex, address);
  if (allocation->device != launch_.device)
    fail(cudaErrorIllegalAddress, "the memory belongs to device ", allocation->device);
  check_bounds(*allocation, address, bytes);
  const u64 offset = address - allocation->address;
  return {Space::global, allocation->data + offset, allocation->history + offset / 4};
}

void Machine::access(Warp& w, const Op& op, Lanes on) {
  const int each = op.type.bytes, bytes = each * op.count, spare = 64 - 8 * each;
  Lanes in_space[6] = {};
  u64 places[warp_size];
  each_lane(on, [&](int l) {
    thread_ = w.first_thread + l;
    const u64 address = w.r[op.r[0]].lane[l] + op.offset;
    const Location at = locate(w, op, l, address, bytes);
    in_space[static_cast<int>(at.space)] |= 1U << l;
    places[l] = address;
    bool changed = false;
    for (int i = 0; i < op.count; ++i) {
      u64& value = w.r[op.r[i + 1]].lane[l];
      const u64 old = peek(at.data + i * each, each);
      if (op.kind != Kind::load) {
        const u64 fresh =
            op.kind == Kind::store ? value : op.combine(old, w.r[op.r[2]].lane[l], w.r[op.r[3]].lane[l]);
        changed = changed || (fresh ^ old) << spare != 0;
        poke(at.data + i * each, each, fresh);
      }
      if (op.kind != Kind::store)
        value = op.type.family == 's' ? static_cast<i64>(old << spare) >> spare : old;
    }
    if (at.history == nullptr || !settings_.seeks_races) return;
    const Access mine{static_cast<u64>(now), op.kind == Kind::atomic || op.relaxed,
                      bytes >= 4 ? 15 : ((1U << bytes) - 1) << (address & 3), static_cast<u64>(thread_)};
    for (int i = 0; i < bytes; i += 4) record(w, at.history[i / 4], mine, op, changed);
  });
  if (settings_.counts) count_access(op, in_space, places, bytes);
}

}  // namespace ptxsim
