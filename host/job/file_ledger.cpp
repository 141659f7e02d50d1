#include "host/job/file_ledger.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "host/file/result.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t values_at_once = 1 << 16;
constexpr std::size_t bytes_worth_an_early_sync = 1 << 18;

}  // namespace

// Writing every value also reserves its space, so that a full disk shows now and not hours into the job.
// Only the statuses must reach the disk first, and a quick job overwrites the rest before it does.
void create_pending_result(const Output& output, const Layout& layout, const Control& control) {
  output.require_space(layout.file_bytes());
  output.publish(
      [&](const std::filesystem::path& draft) {
        Hdf5File file = Hdf5File::create(draft, output.path());
        write_layout(file, layout, Packing::contiguous);
        std::map<std::string, DatasetInfo> datasets;
        for (const Field& field : layout.fields) datasets[field.name] = file.info(field.name);
        file.close();
        const PosixFile raw(draft, O_WRONLY, output.path());
        const auto fill = [&](const Field& field) {
          const DatasetInfo& dataset = datasets.at(field.name);
          const Column missing = field.pending_values(std::min(values_at_once, dataset.size()));
          const auto size = static_cast<std::int64_t>(size_of(dataset.type));
          for_each_range(dataset.size(), values_at_once, [&](Range range) {
            control.check();
            raw.write(bytes_of(missing).first(range.count * size),
                      dataset.offset.value() + range.first * size);
          });
        };
        fill(*layout.field(status_field));
        raw.sync();
        for (const Field& field : layout.fields) {
          if (field.name != status_field) fill(field);
        }
      },
      false);
}

FileLedger::FileLedger(const Output& output, std::shared_ptr<Snapshot> snapshot)
    : path_(std::filesystem::absolute(output.path())), file_(path_, O_RDWR, output.path()) {
  const Result result(output.path());
  require_in_place();
  items_ = result.layout().items();
  untaken_ = result.pending();
  done_ = items_ - untaken_;
  if (untaken_ == 0) return;
  for (const Field& field : result.layout().fields) {
    if (result.layout().item_bytes(field) == 0) continue;
    const std::optional<std::int64_t> offset = result.data().info(field.name).offset;
    if (!offset)
      refuse("{}: it was repacked while unfinished, so it cannot be resumed. Add {}.", result.name(),
             spelt::enabled("restart"));
    places_[field.name] = {*offset, static_cast<std::int64_t>(result.layout().item_bytes(field))};
  }
  if (snapshot) snapshot_file_.emplace(output, std::move(snapshot), identity_of(result.layout()));
  status_offset_ = places_.extract(status_field).mapped().offset;
}

// Where locks do not hold, a job would otherwise go on filling a file that nobody can open.
void FileLedger::require_in_place() const {
  if (!file_.is_at(path_))
    throw OutputReplaced(
        text("{}: it was moved, removed or replaced while this job was writing it.", path_.string()));
}

std::optional<Range> FileLedger::take(const Demand& demand) {
  const std::scoped_lock lock(mutex_);
  std::vector<std::uint8_t> statuses;
  while (untaken_ > 0 && cursor_ < items_) {
    const std::int64_t wanted = demand.size(untaken_);
    statuses.resize(std::min(wanted + 4096, items_ - cursor_));
    file_.read(std::as_writable_bytes(std::span(statuses)), status_offset_ + cursor_);
    const auto first = std::ranges::find(statuses, pending_status);
    const auto last = std::find_if(first, first + std::min(wanted, statuses.end() - first),
                                   [](std::uint8_t status) { return status != pending_status; });
    const Range range{cursor_ + (first - statuses.begin()), last - first};
    cursor_ = range.first + range.count;
    untaken_ -= range.count;
    if (range.count > 0) return range;
  }
  // Without locks, a second job may have done some.
  done_ += std::exchange(untaken_, 0);
  return std::nullopt;
}

void FileLedger::give(Range range, Tile tile) {
  for (const auto& [name, place] : places_) {
    const std::span<const std::byte> bytes = bytes_of(tile.at(name));
    if (std::ssize(bytes) != range.count * place.item_bytes)
      throw std::logic_error("a tile does not fit dataset " + name);
    file_.write(bytes, place.offset + range.first * place.item_bytes);
    if (bytes.size() >= bytes_worth_an_early_sync)
      file_.start_sync(place.offset + range.first * place.item_bytes, std::ssize(bytes));
  }
  const std::scoped_lock lock(mutex_);
  unsaved_statuses_.emplace_back(range.first, std::move(tile.at(status_field)));
  done_ += range.count;
}

// A snapshot is taken before the statuses and written after them, so it is never ahead of the file.
void FileLedger::checkpoint() {
  if (snapshot_file_) snapshot_file_->capture();
  std::vector<std::pair<std::int64_t, Column>> statuses;
  {
    const std::scoped_lock lock(mutex_);
    statuses.swap(unsaved_statuses_);
  }
  if (!statuses.empty()) save_statuses(statuses);
  require_in_place();
  if (snapshot_file_) snapshot_file_->write(done_ == items_);
}

void FileLedger::save_statuses(const std::vector<std::pair<std::int64_t, Column>>& statuses) const {
  file_.sync();
  for (const auto& [first, values] : statuses) file_.write(bytes_of(values), status_offset_ + first);
  file_.sync();
}

}  // namespace weightscape
