// Any text is refused, or gives finite numbers that are written out and read back unchanged.

#include "host/study/affine.hpp"

#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "host/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace weightscape;
  const Names names{"a", "b", "p0"};
  Affine parsed;
  try {
    parsed = parse_affine({reinterpret_cast<const char*>(data), size}, names);
  } catch (const InputError&) {
    return 0;
  }
  if (!std::isfinite(parsed.constant) || parse_affine(to_text(parsed), names) != parsed) std::abort();
  return 0;
}
