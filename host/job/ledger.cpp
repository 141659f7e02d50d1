#include "host/job/ledger.hpp"

#include <algorithm>

namespace weightscape {

std::int64_t Demand::size(std::int64_t left) const {
  const std::int64_t even_share = (left + workers - 1) / workers;
  const std::int64_t wanted = std::min({items, even_share, std::max(least, even_share / 2)});
  const std::int64_t size = (std::max(wanted, floor) + granule - 1) / granule * granule;
  return left - size < floor && left <= most ? left : std::min(left, size);
}

MemoryLedger::MemoryLedger(const Layout& layout) : items_(layout.items()) {
  for (const Field& field : layout.fields)
    all_[field.name] = make_column(field.type, items_ * layout.extent(field.inner));
}

std::optional<Range> MemoryLedger::take(const Demand& demand) {
  const std::scoped_lock lock(mutex_);
  if (next_ == items_) return std::nullopt;
  const Range range{next_, demand.size(items_ - next_)};
  next_ += range.count;
  return range;
}

void MemoryLedger::give(Range range, Tile tile) {
  for (auto& [name, column] : all_) {
    const std::span<std::byte> all = bytes_of(column);
    std::ranges::copy(bytes_of(tile.at(name)), all.subspan(all.size() / items_ * range.first).begin());
  }
  const std::scoped_lock lock(mutex_);
  done_ += range.count;
}

std::int64_t MemoryLedger::done() const {
  const std::scoped_lock lock(mutex_);
  return done_;
}

}  // namespace weightscape
