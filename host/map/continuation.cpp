#include "host/map/continuation.hpp"

#include <cmath>

#include "kernels/random.hpp"

namespace weightscape {
namespace {

// An orbit that has settled to the last bit would stay put even where its cycle turns unstable.
void carry_over(std::span<const double> last, std::span<double> start, const RunSpec& run) {
  if (std::isnan(last[0])) return;  // after a divergence, the study's own start
  const Random random(run.seed, Stream::nudge, 0);
  for (std::size_t i = 0; i < last.size(); ++i)
    start[i] = last[i] + (run.single ? 1e-4 : 1e-7) * (1 + std::abs(last[i])) * random.normal(i).first;
}

}  // namespace

PointSet continued_points(const Survey& survey, const OrbitEngine& orbits,
                          const std::vector<std::int64_t>& cells, Device& device, Control& control) {
  const Axis& axis = survey.grid().axes().back();
  const std::int64_t n = survey.study().network.size;
  std::vector<std::int64_t> rising = numbers_from(0, axis.count);
  std::ranges::stable_sort(rising, {}, [&](std::int64_t i) { return axis.value(i); });
  std::vector<std::int64_t> lines;
  std::vector<std::int64_t> twice;
  for (const std::int64_t cell : cells) {
    if (lines.empty() || lines.back() != cell / axis.count) lines.push_back(cell / axis.count);
    twice.insert(twice.end(), directions, cell);
  }

  PointSet wanted = survey.with_starts_written(survey.points(twice));
  std::vector<double> last;
  for (std::int64_t stage = 0; stage < axis.count; ++stage) {
    std::vector<std::int64_t> front;
    for (const std::int64_t line : lines)
      front.insert(front.end(),
                   {line * axis.count + rising[stage], line * axis.count + rising[axis.count - 1 - stage]});
    PointSet points = survey.with_starts_written(survey.points(front));
    for (std::int64_t row = 0; stage > 0 && row < points.count; ++row) {
      const std::span<double> start = std::span(points.starts).subspan(row * n, n);
      carry_over(std::span(last).subspan(row * n, n), start, survey.study().run);
      if (const auto place = std::ranges::equal_range(twice, front[row]); !place.empty())
        std::ranges::copy(start, &wanted.starts[(place.begin() - twice.begin() + row % directions) * n]);
    }
    last = orbits.last_states(device, points, control);
  }
  return wanted;
}

}  // namespace weightscape
