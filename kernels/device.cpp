#include "kernels/device.hpp"

#include <vector>

namespace weightscape {

void Device::merge_slices(Match* matches, std::int64_t slices, std::int64_t presentations) {
  if (slices == 1) return;
  std::vector<Match> copy(slices * presentations);
  download(copy.data(), matches, copy.size() * sizeof(Match));
  for (std::int64_t i = presentations; i < std::ssize(copy); ++i) merge(copy[i % presentations], copy[i]);
  upload(matches, copy.data(), presentations * sizeof(Match));
}

}  // namespace weightscape
