// Any file is refused, or gives rows of one width, in order, whose numbers are finite.

#include "host/study/table.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weightscape;
  static const int file = memfd_create("table", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  try {
    TableReader table(text("/proc/self/fd/{}", file), [](std::string_view cell) { return cell == "a"; },
                      {"p0", "label"});
    for (std::int64_t line = 0; table.next(); line = table.line()) {
      if (table.line() <= line || (!table.header().empty() && table.header().size() != table.width()))
        std::abort();
      for (std::size_t column = 0; column < table.width(); ++column) {
        if (table.try_number(column) && !std::isfinite(table.number(column))) std::abort();
      }
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
