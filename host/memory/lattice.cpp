#include "host/memory/lattice.hpp"

#include <set>

namespace weightscape {

Range LatticeBox::levels_within(std::size_t input) const {
  const auto [origin, spacing] = levels_[input];
  if (spacing == 0) return {};
  constexpr double slack = 1e-6;  // a face of the box is often on a level
  const auto number = [&](double value) { return std::clamp((value - origin) / spacing, -0x1p60, 0x1p60); };
  const auto first = static_cast<std::int64_t>(std::ceil(number(box_.low[input]) - slack));
  return {first, static_cast<std::int64_t>(std::floor(number(box_.high[input]) + slack)) - first + 1};
}

bool LatticeBox::fits(const Lattice& lattice) const {
  for (std::size_t i = 0; i < lattice.size(); ++i) {
    if (levels_[i].spacing > 0 && lattice[i] > std::max<std::int64_t>(1, levels_within(i).count))
      return false;
  }
  return true;
}

std::vector<std::vector<double>> LatticeBox::rows(const Lattice& lattice) const {
  std::vector<std::vector<double>> all(lattice.size());
  for (std::size_t i = 0; i < lattice.size(); ++i) {
    const std::int64_t count = lattice[i];
    const Range levels = levels_within(i);
    const std::int64_t stride =
        count == 1 ? 0 : std::min((levels.count + count - 1) / count, (levels.count - 1) / (count - 1));
    const std::int64_t first = levels.first + (levels.count - 1 - stride * (count - 1)) / 2;
    for (std::int64_t k = 0; k < count; ++k) {
      const double share = (static_cast<double>(k) + 0.5) / static_cast<double>(count);
      const double level = levels_[i].origin + static_cast<double>(first + k * stride) * levels_[i].spacing;
      all[i].push_back(count <= levels.count ? std::clamp(level, box_.low[i], box_.high[i])
                                             : box_.low[i] + share * (box_.high[i] - box_.low[i]));
    }
  }
  return all;
}

PointSet LatticeBox::points(const Lattice& lattice) const {
  const std::vector<std::vector<double>> values = rows(lattice);
  PointSet all;
  all.values.reserve(product(lattice) * lattice.size());
  for (const std::int64_t count = product(lattice); all.count < count;) add_prototype(all, values, all.count);
  return all;
}

void add_prototype(PointSet& points, const std::vector<std::vector<double>>& rows, std::int64_t unit) {
  const std::size_t first = points.values.size();
  points.values.resize(first + rows.size());
  ++points.count;
  for (std::size_t i = rows.size(); i-- > 0; unit /= std::ssize(rows[i]))
    points.values[first + i] = rows[i][unit % std::ssize(rows[i])];
}

// Outwards from 0, as in Dijkstra's method. There are enough for a unit on most of the faces at once.
Neighbours::Neighbours(const Lattice& lattice, std::int64_t count) : lattice_(lattice), count_(count) {
  std::set<std::pair<std::int64_t, Lattice>> waiting{{0, Lattice(lattice.size())}};
  for (std::int64_t found = 0; found < 16 * count && !waiting.empty(); ++found) {
    const auto [squared_length, offset] = waiting.extract(waiting.begin()).value();
    offsets_.append_range(offset);
    for (std::size_t i = 0; i < offset.size(); ++i) {
      for (const int step : {-1, 1}) {
        Lattice next = offset;
        next[i] += step;
        if (offset[i] * step >= 0 && std::abs(next[i]) < lattice[i])
          waiting.emplace(squared_length + 2 * std::abs(offset[i]) + 1, std::move(next));
      }
    }
  }
}

void Neighbours::append(std::int64_t unit, std::vector<std::int64_t>& units) const {
  const std::size_t inputs = lattice_.size();
  Lattice place(inputs);
  std::int64_t rest = unit;
  for (std::size_t i = inputs; i-- > 0; rest /= lattice_[i]) place[i] = rest % lattice_[i];
  const std::size_t end = units.size() + count_;
  for (std::size_t first = 0; first < offsets_.size() && units.size() < end; first += inputs) {
    std::int64_t other = 0;
    bool inside = true;
    for (std::size_t i = 0; i < inputs; ++i) {
      const std::int64_t row = place[i] + offsets_[first + i];
      inside &= 0 <= row && row < lattice_[i];
      other = other * lattice_[i] + row;
    }
    if (inside) units.push_back(other);
  }
  units.resize(end, unit);
}

}  // namespace weightscape
