#include "host/job/merge.hpp"

#include <sys/resource.h>

#include <algorithm>

namespace weightscape {
namespace {

constexpr std::int64_t bytes_at_once = 1 << 25;
constexpr std::size_t most_listed = 20;

// An array job may have more parts than a process may open by default.
void allow_many_open_files() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// The job that most parts belong to, so that one stray file is the one that gets named.
const Result& commonest(const std::vector<Result>& parts) {
  std::map<std::string, std::vector<const Result*>> jobs;
  for (const Result& part : parts)
    jobs[text("{} {}", identity_of(part.layout()), part.layout().shard.count)].push_back(&part);
  return *std::ranges::max_element(jobs, {}, [&](const auto& job) {
            return std::pair(job.second.size(), parts.data() - job.second[0]);
          })->second[0];
}

std::vector<Result> open_in_order(const Names& paths) {
  allow_many_open_files();
  Names faults;
  std::vector<Result> parts;
  for (const std::string& path : paths) {
    try {
      parts.emplace_back(path);
    } catch (const InputError& unreadable) {
      faults.emplace_back(unreadable.what());
    }
  }
  std::map<std::int64_t, const Result*> by_index;
  if (!parts.empty()) {
    const Result& model = commonest(parts);
    const std::int64_t count = model.layout().shard.count;
    for (const Result& part : parts) {
      const Shard shard = part.layout().shard;
      Names differences = job_differences(part.layout(), model.layout());
      if (shard.count != count)
        differences.push_back(text("the number of shards ({} there, {} here)", shard.count, count));
      if (!differences.empty()) {
        faults.push_back(text("{}: it is foreign. It differs from {} in: {}.", part.name(), model.name(),
                              joined(differences, "; ")));
      } else if (const auto [first, fresh] = by_index.emplace(shard.index, &part); !fresh) {
        faults.push_back(text("{}: shard {}/{} is repeated. {} holds it too.", part.name(), shard.index,
                              count, first->second->name()));
      } else if (const std::int64_t pending = part.pending(); pending > 0) {
        faults.push_back(text("{}: it is unfinished, with {} of {} pending. Run its command again.",
                              part.name(), pending, part.layout().items()));
      }
    }
    Names missing;
    for (std::int64_t index = 0; index < count && missing.size() <= most_listed; ++index) {
      if (!by_index.contains(index))
        missing.push_back(missing.size() == most_listed ? "and more" : text("{}/{}", index, count));
    }
    if (!missing.empty()) faults.push_back(text("These shards are missing: {}.", joined(missing)));
  }
  if (!faults.empty()) refuse("{}", joined(faults, "\n  "));
  std::vector<Result> ordered;
  for (const auto& [index, part] : by_index) ordered.push_back(*part);
  return ordered;
}

// Each run of as many items as there are parts has one item from each, so a range of places in the parts
// fills a range of the whole.
void copy_field(const std::vector<Result>& parts, const Layout& whole, const Field& field,
                const Hdf5File& file, Control& control) {
  const std::int64_t count = std::ssize(parts);
  const std::int64_t width = whole.extent(field.inner);
  const auto size = static_cast<std::int64_t>(whole.item_bytes(field));
  if (size == 0) return;
  for_each_range((whole.items() + count - 1) / count,
                 std::max<std::int64_t>(1, bytes_at_once / (size * count)), [&](Range places) {
                   control.check();
                   const std::int64_t first = places.first * count;
                   Column joined_values =
                       make_column(field.type, std::min(places.count * count, whole.items() - first) * width);
                   const std::span<std::byte> to = bytes_of(joined_values);
                   for (const Result& part : parts) {
                     const Layout& layout = part.layout();
                     const Range own{places.first, std::min(places.count, layout.items() - places.first)};
                     const Column values = part.read(field, own);
                     const std::span<const std::byte> from = bytes_of(values);
                     for (std::int64_t i = 0; i < own.count; ++i)
                       std::copy_n(&from[i * size], size,
                                   &to[(layout.shard.item(own.first + i) - first) * size]);
                   }
                   file.write(field.name, first * width, joined_values);
                   control.report(static_cast<double>(first), static_cast<double>(whole.items()),
                                  "items of " + field.name);
                 });
}

}  // namespace

void merge_results(const Names& paths, const Packing& packing, const Destination& destination,
                   Control& control) {
  const std::vector<Result> parts = open_in_order(paths);
  Layout whole = parts[0].with_constants();
  whole.shard = {};
  whole.keep_only(packing.datasets);
  Names devices;
  for (const Result& part : parts) {
    const std::string device = part.layout().text_attribute("device");
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);
  }
  whole.attributes["device"] = joined(devices);

  Output output(destination.path);
  // The same result may be there in another packing.
  if (destination.force) {
    output.require_vacant(true);
  } else if (is_finished(output, whole, destination, control)) {
    return;
  }
  if (packing.storage == Storage::contiguous) output.require_space(whole.file_bytes());
  output.publish([&](const std::filesystem::path& draft) {
    Hdf5File file = Hdf5File::create(draft, output.path());
    write_layout(file, whole, packing.storage);
    for (const Field& field : whole.fields) copy_field(parts, whole, field, file, control);
    file.close();
  });
}

}  // namespace weightscape
