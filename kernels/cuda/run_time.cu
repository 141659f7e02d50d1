#include <cxxabi.h>

#include <map>
#include <mutex>
#include <stdexcept>
#include <typeindex>

#include "kernels/cuda/run_time.cuh"

// The PTX of all kernels that have gaps. See cmake/embed.cmake.
extern "C" const char weightscape_kernels_with_gaps[];

namespace weightscape {
namespace {

std::string demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

struct Source {
  std::string name, ptx;
};

// One kernel, with all that is no kernel. Mangled names abbreviate what came before, so they cannot be
// searched for a type.
Source source_of(const std::type_info& body) {
  constexpr std::string_view entry = ".entry ";
  constexpr std::string_view closing = "\n}\n";
  const std::string wanted = "<" + demangled(body.name());
  Source source;
  std::string_view rest = weightscape_kernels_with_gaps;
  for (std::size_t at = 0; (at = rest.find(entry)) != std::string_view::npos;) {
    const std::size_t first = rest.rfind('\n', at) + 1;
    const std::size_t end = rest.find(closing, at) + closing.size();
    const std::string name(rest.substr(at + entry.size(), rest.find('(', at) - at - entry.size()));
    const bool is_wanted = demangled(name).find(wanted) != std::string::npos;
    if (is_wanted) source.name = name;
    source.ptx += rest.substr(0, is_wanted ? end : first);
    rest.remove_prefix(end);
  }
  source.ptx += rest;
  if (source.name.empty()) throw std::logic_error("there is no kernel for " + wanted);
  return source;
}

}  // namespace

const void* load_kernel(const Queue& queue, const std::type_info& body, const StepCompiler& compiler,
                        bool single) {
#if CUDART_VERSION >= 12080
  static std::mutex mutex;
  static std::map<std::type_index, Source> sources;
  static std::map<const char*, cudaKernel_t> kernels;  // which serve every card
  const std::scoped_lock lock(mutex);
  if (!sources.contains(body)) sources[body] = source_of(body);
  const Source& source = sources[body];
  const char* ptx = compiler.ptx(source.ptx.c_str(), single);
  if (!kernels.contains(ptx)) {
    cudaLibrary_t library = nullptr;
    cudaKernel_t kernel = nullptr;
    queue.select();
    // The driver compiles PTX only of its own toolkit's version or an earlier one.
    queue.check(cudaLibraryLoadData(&library, ptx, nullptr, nullptr, 0, nullptr, nullptr, 0),
                "compile the equations");
    queue.check(cudaLibraryGetKernel(&kernel, library, source.name.c_str()), "compile the equations");
    kernels[ptx] = kernel;
  }
  return kernels[ptx];
#else
  throw std::runtime_error("equations run on a GPU only in a build with CUDA 12.8 or later. Choose the CPU.");
#endif
}

}  // namespace weightscape
