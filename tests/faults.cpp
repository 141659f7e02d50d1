// Preloaded into the program by tests, to stand in for a disk that fills, and for a file system
// whose locks are absent or hold only on one machine.

#include <dlfcn.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>

namespace {

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

int fail(int cause) {
  errno = cause;
  return -1;
}

}  // namespace

extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  static std::atomic<long> written = 0;
  const char* room = std::getenv("FAULT_DISK_BYTES");
  written += static_cast<long>(size);
  struct stat status{};
  const bool on_disk = fstat(file, &status) == 0 && status.st_nlink > 0;
  if (room != nullptr && on_disk && written > std::strtol(room, nullptr, 10)) return fail(ENOSPC);
  // The test wakes the job again, once another has had its way with the output.
  static std::atomic<bool> paused = false;
  if (std::getenv("FAULT_PAUSE_AT_WRITE") != nullptr && !paused.exchange(true)) std::raise(SIGSTOP);
  return real<decltype(pwrite)>("pwrite")(file, bytes, size, offset);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) {
  return pwrite(file, bytes, size, offset);
}

int flock(int file, int operation) {
  return std::getenv("FAULT_NO_LOCKS") != nullptr ? fail(ENOLCK)
                                                  : real<decltype(flock)>("flock")(file, operation);
}

int fcntl(int file, int command, void* argument) {
  constexpr int set_open_file_lock = 37;
  if (std::getenv("FAULT_NO_LOCKS") != nullptr && command == set_open_file_lock) return fail(ENOLCK);
  if (std::getenv("FAULT_LOCAL_LOCKS") != nullptr && command == set_open_file_lock) return 0;
  return real<decltype(fcntl)>("fcntl")(file, command, argument);
}
}
