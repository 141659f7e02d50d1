#include "host/output/merge.hpp"

#include <fcntl.h>

#include <algorithm>

#include "host/spelling.hpp"

namespace weightscape {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t bytes_at_once = 1 << 25;
constexpr std::size_t most_listed = 20;

struct DatasetPlace {
  Type type;
  std::optional<std::int64_t> offset;
};

// All that is kept of a part. There may be a million, so none stays open.
struct Part {
  const api::Source* source;
  std::string name, device;
  fs::file_time_type written;
  std::size_t job = 0;  // parts with the same one differ only in their index
  Shard shard;
  std::int64_t version = 0, items = 0, pending = 0;
  std::map<std::string, DatasetPlace> places;  // of its fields
};

Part examine(const api::Source& source) {
  std::error_code reported_below;
  const fs::file_time_type written = fs::last_write_time(source.path, reported_below);
  const Result result = open_result(source);
  const Layout& layout = result.layout();
  Part part{&source,
            result.name(),
            layout.text_attribute("device"),
            written,
            std::hash<std::string>()(text("{} {}", identity_of(layout), layout.shard.count)),
            layout.shard,
            layout.version,
            layout.items(),
            result.pending(),
            {}};
  for (const Field& field : layout.fields)
    part.places[field.name] = {field.type, result.data().info(field.name).offset};
  return part;
}

Names datasets_of(const Part& part) {
  Names names;
  for (const auto& [name, place] : part.places) names.push_back(name);
  return names;
}

// Of the job that most parts belong to, so that one stray file is the one that gets named. It is in the
// oldest format among them, whose datasets all can supply.
const Part& model_among(const std::vector<Part>& parts) {
  std::map<std::size_t, std::int64_t> sizes;
  for (const Part& part : parts) ++sizes[part.job];
  return *std::ranges::max_element(
      parts, {}, [&](const Part& part) { return std::pair(sizes[part.job], -part.version); });
}

Names differences_from(const Part& model, const Part& part) {
  if (part.job == model.job && part.version == model.version && datasets_of(part) == datasets_of(model))
    return {};
  Layout layout = open_result(*part.source).layout();
  if (part.version > model.version)
    std::erase_if(layout.fields, [&](const Field& field) { return !model.places.contains(field.name); });
  const Layout wanted = open_result(*model.source).layout();
  Names differences = job_differences(layout, wanted);
  if (const std::string change = changed_meaning(layout, wanted); !change.empty())
    differences.push_back("the format version, by which " + change);
  if (part.shard.count != model.shard.count)
    differences.push_back(
        text("the number of shards ({} there, {} here)", part.shard.count, model.shard.count));
  return differences;
}

std::vector<Part> examine_in_order(const std::vector<api::Source>& sources, Control& control) {
  Names faults;
  std::vector<Part> parts;
  for (const api::Source& source : sources) {
    control.check();
    control.report(static_cast<double>(parts.size()), static_cast<double>(sources.size()), "parts examined");
    try {
      parts.push_back(examine(source));
    } catch (const InputError& unreadable) {
      faults.emplace_back(unreadable.what());
    }
  }
  if (!parts.empty()) {
    const Part& model = model_among(parts);
    const std::int64_t count = model.shard.count;
    std::map<std::int64_t, const Part*> by_index;
    for (const Part& part : parts) {
      if (const Names differences = differences_from(model, part); !differences.empty()) {
        faults.push_back(text("{}: it is foreign. It differs from {} in: {}.", part.name, model.name,
                              joined(differences, "; ")));
      } else if (const auto [first, fresh] = by_index.emplace(part.shard.index, &part); !fresh) {
        faults.push_back(text("{}: shard {}/{} is repeated. {} holds it too.", part.name, part.shard.index,
                              count, first->second->name));
      } else if (part.pending > 0) {
        faults.push_back(text("{}: it is unfinished, with {} of {} pending. Run its job again.", part.name,
                              part.pending, part.items));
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
  std::ranges::sort(parts, {}, [](const Part& part) { return part.shard.index; });
  return parts;
}

// Straight from their offset if they can be, which is far quicker than opening the file with HDF5 each time.
Column read_values(const Part& part, const Field& field, Range values) {
  const DatasetPlace& place = part.places.at(field.name);
  const std::optional<std::int64_t> offset = place.type == field.type ? place.offset : std::nullopt;
  const std::string& path = part.source->path;
  Column column = offset ? make_column(field.type, values.count)
                         : open_datasets(*part.source)->read(field.name, field.type, values);
  if (offset) {
    PosixFile(path, O_RDONLY, path)
        .read(bytes_of(column), *offset + values.first * static_cast<std::int64_t>(size_of(field.type)));
  }
  if (!path.empty() && fs::last_write_time(path) != part.written)
    throw std::runtime_error(text("{}: it changed while it was being read. Try again.", path));
  return column;
}

// Each run of as many items as there are parts has one item from each, so a range of places in the parts
// fills a range of the whole.
void copy_field(const std::vector<Part>& parts, const Layout& whole, const Field& field, const Hdf5File& file,
                Control& control) {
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
                   for (const Part& part : parts) {
                     const Range own{places.first, std::min(places.count, part.items - places.first)};
                     const Column values = read_values(part, field, {own.first * width, own.count * width});
                     const std::span<const std::byte> from = bytes_of(values);
                     for (std::int64_t i = 0; i < own.count; ++i)
                       std::copy_n(&from[i * size], size,
                                   &to[(part.shard.item(own.first + i) - first) * size]);
                   }
                   file.write(field.name, first * width, joined_values);
                   control.report(static_cast<double>(first), static_cast<double>(whole.items()),
                                  "items of " + field.name);
                 });
}

}  // namespace

void merge_results(const std::vector<api::Source>& sources, const api::MergeOptions& options,
                   Destination destination, Control& control) {
  if (sources.empty()) refuse("there are no parts to merge.");
  if (destination.path.empty())
    refuse("{} is required: this job only writes a file.", spelt::option("output"));
  destination.restart |= destination.force;           // the same result may be there in another packing
  JobOutput output(std::move(destination), control);  // first, since a result may be repacked in place
  const std::vector<Part> parts = examine_in_order(sources, control);
  const Part& model = model_among(parts);
  Layout whole = open_result(*parts[0].source).with_constants();
  whole.shard = {};
  if (whole.version > model.version) whole.keep_only(datasets_of(model));
  whole.version = model.version;
  whole.keep_only(options.datasets);
  Names devices;
  for (const Part& part : parts) {
    if (!std::ranges::contains(devices, part.device)) devices.push_back(part.device);
  }
  whole.attributes["device"] = joined(devices);
  output.complete(result_recogniser(whole, control), [&](std::optional<std::int64_t> /*pending*/) {
    publish_result(output.file(), whole, options.compress ? Packing::compressed : Packing::contiguous,
                   [&](const Hdf5File& file) {
                     for (const Field& field : whole.fields) copy_field(parts, whole, field, file, control);
                   });
  });
}

}  // namespace weightscape
