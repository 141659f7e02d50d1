#include "kernels/device.hpp"

#include <vector>

namespace weightscape {

void Device::merge_slices(Standing* standings, std::int64_t slices, std::int64_t presentations) {
  if (slices == 1) return;
  std::vector<Standing> copy(slices * presentations);
  download(copy.data(), standings, copy.size() * sizeof(Standing));
  for (std::int64_t i = presentations; i < std::ssize(copy); ++i) merge(copy[i % presentations], copy[i]);
  upload(standings, copy.data(), presentations * sizeof(Standing));
}

}  // namespace weightscape
