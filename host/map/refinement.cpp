#include "host/map/refinement.hpp"

#include <mutex>
#include <ranges>
#include <utility>

#include "host/job/runner.hpp"
#include "kernels/spectrum/launch.hpp"

namespace weightscape {
namespace {

// The boxes along an axis of so many cells. One of a single cell has a flat one.
std::int64_t boxes_along(std::int64_t count, std::int64_t side) {
  return std::max<std::int64_t>(1, (count + side - 2) / side);
}

// A skipped cell has these from its corners.
bool is_inherited(const Field& field) {
  return field.name == "regime" || field.name == "attractor" || field.name == "attractor_count";
}

}  // namespace

Refinement::Refinement(Layout layout, int halvings, double cost, CellSource source)
    : layout_(std::move(layout)),
      side_(std::int64_t{1} << halvings),
      cost_(cost),
      source_(std::move(source)) {
  for (const std::string& axis : layout_.outer) counts_.push_back(layout_.dimension(axis).size);
  row_cells_ = product(counts_) / counts_[0];
}

std::int64_t Refinement::number_of(const Place& place) const {
  std::int64_t number = 0;
  for (std::size_t a = 0; a < place.size(); ++a)
    number = number * counts_[a] + std::min(place[a], counts_[a] - 1);
  return number;
}

std::vector<std::int64_t> Refinement::corners_of(const Place& box, std::int64_t side) const {
  std::vector<std::int64_t> corners;
  Place corner = box;
  for (std::size_t bits = 0; bits >> box.size() == 0; ++bits) {
    for (std::size_t a = 0; a < box.size(); ++a) corner[a] = box[a] + ((bits >> a & 1U) != 0 ? side : 0);
    corners.push_back(number_of(corner));
  }
  return corners;
}

std::vector<Refinement::Place> Refinement::coarsest_boxes(Range slabs) const {
  std::vector<Place> boxes{{}};
  for (std::size_t a = 0; a < counts_.size(); ++a) {
    const Range along = a == 0 ? slabs : Range{0, boxes_along(counts_[a], side_)};
    for (const Place& box : std::exchange(boxes, {})) {
      for (std::int64_t k = along.first; k < along.end(); ++k) boxes.emplace_back(box).push_back(k * side_);
    }
  }
  return boxes;
}

// Enough to fill the devices from the coarsest grid on, or for some seconds of work, which a kill would lose.
std::int64_t Refinement::slabs_at_once(const Devices& devices) const {
  const LaunchBudget budget = devices[0]->launch_budget();
  const auto workers = static_cast<double>(devices.size());
  const double cells = static_cast<double>(side_) * static_cast<double>(row_cells_);
  const double filling = workers * static_cast<double>(std::max<std::int64_t>(64, budget.networks)) /
                         static_cast<double>(coarsest_boxes({0, 1}).size());
  const double room =
      std::max(5e8, 4.0 * static_cast<double>(budget.bytes)) / (layout_.item_bytes() + 100) / cells;
  return std::llround(
      std::max(1.0, std::min(room, std::max(filling, 3000 * workers * budget.operations / (cost_ * cells)))));
}

void Refinement::keep(const Tile& tile, const std::vector<std::int64_t>& cells) {
  std::vector<Cell*> kept;
  for (const std::int64_t cell : cells) kept.push_back(&known_[cell]);
  for (const Field& field : layout_.fields) {
    const std::size_t size = layout_.item_bytes(field);
    const bool decides = field.name == status_field || std::ranges::contains(compared, field.name);
    std::span<const std::byte> bytes = bytes_of(tile.at(field.name));
    for (std::size_t i = 0; i < kept.size(); ++i, bytes = bytes.subspan(size)) {
      kept[i]->values.append_range(bytes.first(size));
      if (field.name == "conditional") {
        const auto exponents = std::span(values_of<double>(tile, field.name))
                                   .subspan(i * size / sizeof(double), size / sizeof(double));
        for (const double largest :
             exponents | std::views::stride(layout_.dimension(field.inner.back()).size))
          kept[i]->verdict += largest < 0 ? '-' : '+';
      } else if (decides) {
        kept[i]->verdict.append(reinterpret_cast<const char*>(bytes.data()), size);
      }
    }
  }
}

void Refinement::compute(std::vector<std::int64_t> cells, const Devices& devices, Control& control) {
  std::erase_if(cells, [&](std::int64_t cell) { return known_.contains(cell); });
  std::ranges::sort(cells);
  cells.erase(std::ranges::unique(cells).begin(), cells.end());
  std::mutex mutex;
  share_work(devices, std::ssize(cells), 16, control, [&](Device& device, Range share) {
    for_each_range(share.count, std::max<std::int64_t>(4096, 4 * device.launch_budget().networks),
                   [&](Range range) {
                     const std::vector own(std::from_range,
                                           std::span(cells).subspan(share.first + range.first, range.count));
                     const Tile tile = source_(device, own, control);
                     const std::scoped_lock lock(mutex);
                     keep(tile, own);
                   });
  });
}

void Refinement::refine(Range slabs, const Devices& devices, Control& control) {
  std::vector<Place> boxes = coarsest_boxes(slabs);
  for (std::int64_t side = side_; side > 0 && !boxes.empty(); side /= 2) {
    std::vector<std::int64_t> corners;
    for (const Place& box : boxes) corners.append_range(corners_of(box, side));
    compute(std::move(corners), devices, control);
    const auto verdict = [&](std::int64_t cell) -> const std::string& { return known_.at(cell).verdict; };
    for (const Place& box : std::exchange(boxes, {})) {
      const std::vector<std::int64_t> own = corners_of(box, side);
      if (side == 1 || std::ranges::adjacent_find(own, std::not_equal_to(), verdict) == own.end()) continue;
      const std::size_t first = boxes.size();
      boxes.push_back(box);
      for (std::size_t a = 0; a < box.size(); ++a) {
        if (box[a] + side / 2 >= counts_[a] - 1) continue;
        for (std::size_t k = first, end = boxes.size(); k < end; ++k)
          boxes.emplace_back(Place(boxes[k]))[a] += side / 2;
      }
    }
  }
}

// The cells on a slab's two faces may be corners for the slabs beyond them, so those are refined too.
Tile Refinement::cells(const Devices& devices, const Items& items, Control& control) {
  const std::int64_t slabs = boxes_along(counts_[0], side_);
  const auto slab_of = [&](std::int64_t cell) { return std::min(cell / row_cells_ / side_, slabs - 1); };
  const std::int64_t first = slab_of(items[0]);
  next_slab_ = std::max(next_slab_, first - 1);
  while (next_slab_ < std::min(slabs, slab_of(items[items.range.count - 1]) + 2)) {
    std::erase_if(known_, [&](const auto& entry) { return slab_of(entry.first) < first - 1; });
    const Range next{next_slab_, std::min(slabs_at_once(devices), slabs - next_slab_)};
    refine(next, devices, control);
    next_slab_ = next.end();
  }

  std::vector<std::pair<const Cell*, bool>> sources;  // with whether it is the cell's own
  for (std::int64_t i = 0; i < items.range.count; ++i) {
    const std::int64_t source =
        stand_in_for(items[i], counts_, [&](std::int64_t cell) { return known_.contains(cell); });
    sources.emplace_back(&known_.at(source), source == items[i]);
  }
  Tile tile;
  for (std::size_t offset = 0; const Field& field : layout_.fields) {
    const std::size_t size = layout_.item_bytes(field);
    const std::size_t count = items.size() * layout_.extent(field.inner);
    const bool is_status = field.name == status_field || field.name == run_status_field;
    Column& column = tile[field.name] =
        is_status ? filled_column(field.type, count, static_cast<int>(Status::skipped))
                  : field.pending_values(count);
    const bool inherits = is_inherited(field);
    for (std::byte* to = bytes_of(column).data(); const auto& [cell, is_own] : sources) {
      if (is_own || inherits) std::copy_n(cell->values.data() + offset, size, to);
      to += size;
    }
    offset += size;
  }
  return tile;
}

}  // namespace weightscape
