#include "kernels/device.hpp"

#include <vector>

namespace weightscape {

std::int64_t Device::find(const std::uint8_t* values, std::int64_t count, std::uint8_t wanted,
                          std::int32_t* rows) {
  if (count == 0) return 0;
  std::vector<std::uint8_t> copy(count);
  download(copy.data(), values, copy.size());
  std::vector<std::int32_t> found;
  for (std::int32_t row = 0; row < count; ++row) {
    if (copy[row] == wanted) found.push_back(row);
  }
  if (!found.empty()) upload(rows, found.data(), found.size() * sizeof(std::int32_t));
  return std::ssize(found);
}

void Device::merge_slices(Standing* standings, std::int64_t slices, std::int64_t presentations) {
  if (slices == 1) return;
  std::vector<Standing> copy(slices * presentations);
  download(copy.data(), standings, copy.size() * sizeof(Standing));
  for (std::int64_t i = presentations; i < std::ssize(copy); ++i) merge(copy[i % presentations], copy[i]);
  upload(standings, copy.data(), presentations * sizeof(Standing));
}

}  // namespace weightscape
