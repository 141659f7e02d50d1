#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace weightscape {

// An open file. Threads may read and write it at once. Failures throw, with the file's name and the cause.
class PosixFile {
 public:
  // `shown` is its name in messages.
  PosixFile(const std::filesystem::path& path, int flags, const std::filesystem::path& shown);
  ~PosixFile();
  PosixFile(const PosixFile&) = delete;
  PosixFile& operator=(const PosixFile&) = delete;

  void write(std::span<const std::byte> bytes, std::int64_t offset) const;
  void read(std::span<std::byte> bytes, std::int64_t offset) const;
  // Returns once what was written is on the disk.
  void sync() const;
  // Asks for these bytes to be put on the disk, without waiting.
  void start_sync(std::int64_t offset, std::int64_t bytes) const;
  // Whether the path still leads to this file.
  [[nodiscard]] bool is_at(const std::filesystem::path& path) const;
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void fail(const char* action) const;

  std::string name_;
  int descriptor_;
};

}  // namespace weightscape
