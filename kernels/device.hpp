#pragma once

#include <cassert>
#include <string>

#include "kernels/compiled.hpp"

namespace weightscape {

// How much a device should be given at a time.
struct LaunchBudget {
  double operations;      // for one launch: a few hundredths of a second
  std::size_t bytes;      // for the batches' memory
  std::int64_t networks;  // the fewest that keep it busy
  // With fewer, part of it has nothing to do, and a launch takes no less time.
  std::int64_t least_networks = 1;
  double double_cost = 1;  // above 1 on cards whose double precision is slow

  [[nodiscard]] double operations_in(bool single) const { return operations / (single ? 1 : double_cost); }
};

// One queue of work: a CPU core, or a stream on a GPU. One thread uses it at a time. Failures throw.
class Device {
 public:
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual LaunchBudget launch_budget() const = 0;
  [[nodiscard]] virtual Footprint footprint(const AnyLaunch& launch) const = 0;
  virtual void run(const AnyLaunch& launch) = 0;
  virtual void upload(void* to, const void* from, std::size_t bytes) = 0;
  // Waits for the work before it.
  virtual void download(void* to, const void* from, std::size_t bytes) = 0;

  // Merges matches on the device, which lie slice by presentation, into the first slice. Unless a device
  // has a way of its own, it works on a copy on the host.
  virtual void merge_slices(Match* matches, std::int64_t slices, std::int64_t presentations);

 private:
  friend class Workspace;
  friend class DeviceWrapper;
  // Numbered buffers that only grow, so that a steady job allocates nothing.
  virtual void* buffer(std::size_t number, std::size_t bytes) = 0;
  [[nodiscard]] virtual bool reads_host_memory() const = 0;
  std::size_t buffers_in_use_ = 0;
};

// Passes every call on to another device, which must not be used otherwise meanwhile.
class DeviceWrapper : public Device {
 public:
  explicit DeviceWrapper(Device& inner) : inner_(inner) { buffers_in_use_ = inner.buffers_in_use_; }

  [[nodiscard]] std::string name() const override { return inner_.name(); }
  [[nodiscard]] LaunchBudget launch_budget() const override { return inner_.launch_budget(); }
  [[nodiscard]] Footprint footprint(const AnyLaunch& launch) const override {
    return inner_.footprint(launch);
  }
  void run(const AnyLaunch& launch) override { inner_.run(launch); }
  void upload(void* to, const void* from, std::size_t bytes) override { inner_.upload(to, from, bytes); }
  void download(void* to, const void* from, std::size_t bytes) override { inner_.download(to, from, bytes); }
  void merge_slices(Match* matches, std::int64_t slices, std::int64_t presentations) override {
    inner_.merge_slices(matches, slices, presentations);
  }

 private:
  void* buffer(std::size_t number, std::size_t bytes) override { return inner_.buffer(number, bytes); }
  [[nodiscard]] bool reads_host_memory() const override { return inner_.reads_host_memory(); }

  Device& inner_;
};

// Arrays on a device, valid while it lives. Workspaces nest like scopes: only the newest may add arrays.
class Workspace {
 public:
  explicit Workspace(Device& device) : device_(device), first_buffer_(device.buffers_in_use_) {}
  ~Workspace() { device_.buffers_in_use_ = first_buffer_; }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  template <class T>
  T* reserve(std::int64_t count) {
    assert(count >= 0 && device_.buffers_in_use_ == first_buffer_ + arrays_);
    ++arrays_;
    return static_cast<T*>(
        device_.buffer(device_.buffers_in_use_++, static_cast<std::size_t>(count) * sizeof(T) + 1));
  }

  // The values must outlive the array, since a CPU reads them where they are.
  template <class T>
  const T* put(const T* values, std::int64_t count) {
    return device_.reads_host_memory() ? values : put_copy(values, count);
  }

  // An array that a kernel may change.
  template <class T>
  T* put_copy(const T* values, std::int64_t count) {
    T* array = reserve<T>(count);
    if (count > 0) device_.upload(array, values, static_cast<std::size_t>(count) * sizeof(T));
    return array;
  }

  template <class Range>
  const auto* put(const Range& values) {
    return put(values.data(), std::ssize(values));
  }

  template <class T>
  void get(T* to, const T* array, std::int64_t count) {
    if (count > 0) device_.download(to, array, static_cast<std::size_t>(count) * sizeof(T));
  }

 private:
  Device& device_;
  std::size_t first_buffer_;
  std::size_t arrays_ = 0;
};

}  // namespace weightscape
