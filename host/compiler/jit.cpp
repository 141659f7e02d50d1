#include "host/compiler/jit.hpp"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "host/compiler/jit_plugin.hpp"
#include "host/error.hpp"

namespace weightscape {
namespace {

struct Plugin {
  decltype(&weightscape_compile) entry;
  std::string failure;
};

const Plugin& plugin() {
  static const Plugin loaded = [] {
    void* library = dlopen("libweightscape-jit.so", RTLD_NOW);  // along this program's or library's run path
    void* entry = library == nullptr ? nullptr : dlsym(library, "weightscape_compile");
    return Plugin{reinterpret_cast<decltype(Plugin::entry)>(entry), entry == nullptr ? dlerror() : ""};
  }();
  return loaded;
}

}  // namespace

bool has_compiler() { return plugin().entry != nullptr; }

std::array<void*, 2> compile(const std::string& ir, const std::array<const char*, 2>& names) {
  static std::mutex mutex;
  static std::map<std::string, std::array<void*, 2>> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(ir); found != known.end()) return found->second;
  if (!has_compiler())
    throw std::runtime_error(
        text("equations need the folder lib/weightscape beside the program's bin: {}", plugin().failure));
  std::array<void*, 2> functions{};
  if (const char* failure = plugin().entry(ir.data(), ir.size(), names.data(), functions.data(), 2))
    throw std::runtime_error(text("the step could not be compiled: {}", failure));
  return known[ir] = functions;
}

}  // namespace weightscape
