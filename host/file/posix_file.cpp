#include "host/file/posix_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "host/text.hpp"

namespace weightscape {

PosixFile::PosixFile(const std::filesystem::path& path, int flags, const std::filesystem::path& shown)
    : name_(shown.string()), descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("open");
}

PosixFile::~PosixFile() { close(descriptor_); }

void PosixFile::fail(const char* action) const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), text("{}: cannot {} it", name_, action));
}

void PosixFile::write(std::span<const std::byte> bytes, std::int64_t offset) const {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) fail("write");
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void PosixFile::read(std::span<std::byte> bytes, std::int64_t offset) const {
  while (!bytes.empty()) {
    const ssize_t got = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (got < 0 && errno == EINTR) continue;
    if (got == 0) errno = ENODATA;
    if (got <= 0) fail("read");
    bytes = bytes.subspan(got);
    offset += got;
  }
}

void PosixFile::sync() const {
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) fail("write");  // EINVAL: this file system cannot sync
}

// A failure shows at the next sync.
void PosixFile::start_sync(std::int64_t offset, std::int64_t bytes) const {
  sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

bool PosixFile::is_at(const std::filesystem::path& path) const {
  struct stat ours{};
  struct stat theirs{};
  return fstat(descriptor_, &ours) == 0 && stat(path.c_str(), &theirs) == 0 && ours.st_dev == theirs.st_dev &&
         ours.st_ino == theirs.st_ino;
}

}  // namespace weightscape
