#pragma once

// The little of HDF5 that results need. Faults in a file being read are InputErrors.

#include <filesystem>
#include <memory>

#include "host/file/datasets.hpp"

namespace weightscape {

enum class Packing : std::uint8_t { contiguous, compressed };

// For a program that has HDF5 to itself, before it uses it. The clean-up crashes after a file failed to
// close.
void skip_hdf5_cleanup_at_exit();

// Hdf5File stops HDF5 from printing errors on its thread. This gives a calling program its own choice back.
class Hdf5ErrorHandlerGuard {
 public:
  Hdf5ErrorHandlerGuard();
  ~Hdf5ErrorHandlerGuard() { restore_(); }
  Hdf5ErrorHandlerGuard(const Hdf5ErrorHandlerGuard&) = delete;
  Hdf5ErrorHandlerGuard& operator=(const Hdf5ErrorHandlerGuard&) = delete;

 private:
  std::function<void()> restore_;
};

// Copies share one open file.
class Hdf5File final : public Datasets {
 public:
  static bool is_hdf5(const std::filesystem::path& path);
  static Hdf5File open(const std::filesystem::path& path);
  // `shown` is its name in messages.
  static Hdf5File create(const std::filesystem::path& path, const std::filesystem::path& shown);

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] Names datasets() const override;
  [[nodiscard]] bool has(const std::string& dataset) const override;
  [[nodiscard]] DatasetInfo info(const std::string& dataset) const override;
  [[nodiscard]] Attributes attributes(const std::string& object) const override;

  void set_attribute(const std::string& object, const std::string& name, const Attribute& value) const;
  void set_attribute(const std::string& object, const std::string& name, const Column& values) const;
  // Contiguous storage is allocated at once, and left unwritten.
  // Bytes may be marked as characters.
  void add_dataset(const std::string& dataset, Type type, const Shape& shape, Packing packing,
                   bool characters = false) const;
  void write(const std::string& dataset, std::int64_t first, const Column& values) const;
  // netCDF readers hide a scale that is not `shown`, and keep only its dimension.
  void make_scale(const std::string& dataset, bool shown) const;
  void attach_scales(const std::string& dataset, const Names& scales) const;
  // Closes the file, and reports a failure to write it.
  void close();

 private:
  class Handle;
  Hdf5File(std::string name, bool writing);
  template <class Result>
  Result checked(Result result, std::string_view subject) const;
  [[nodiscard]] Handle open_dataset(const std::string& dataset) const;
  [[nodiscard]] Column read_values(const std::string& dataset, Type type, Range range) const override;
  [[nodiscard]] Handle select(const Handle& dataset, Range range) const;
  void write_attribute(const std::string& object, const std::string& name, const Column& values,
                       bool scalar) const;

  std::string name_;
  bool writing_;
  std::shared_ptr<Handle> file_;
};

}  // namespace weightscape
