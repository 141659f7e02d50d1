#include "host/file/result.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

constexpr std::int64_t values_at_once = 1 << 20;
// The one dimension of a shard's items. Its coordinates are their places in the whole.
const std::string packed_dimension = "item";

void write_dimension(const Hdf5File& file, const Dimension& dimension, Packing packing) {
  file.add_dataset(dimension.name, dimension.type, {dimension.size}, packing);
  for_each_range(dimension.size, values_at_once, [&](Range range) {
    file.write(dimension.name, range.first, dimension.coordinates(range.first, range.count));
  });
  file.make_scale(dimension.name, dimension.name != byte_dimension);
}

Dimension shard_dimension(const Layout& layout) {
  return {packed_dimension, layout.items(), Type::int64,
          [shard = layout.shard](std::int64_t first, std::int64_t count) {
            std::vector<std::int64_t> items(count);
            for (std::int64_t i = 0; i < count; ++i) items[i] = shard.item(first + i);
            return Column(std::move(items));
          }};
}

std::int64_t take_integer(Attributes& attributes, const std::string& name, std::int64_t otherwise) {
  const auto node = attributes.extract(name);
  return node && std::holds_alternative<std::int64_t>(node.mapped()) ? std::get<std::int64_t>(node.mapped())
                                                                     : otherwise;
}

std::string take_text(Attributes& attributes, const std::string& name) {
  const auto node = attributes.extract(name);
  return node && std::holds_alternative<std::string>(node.mapped()) ? std::get<std::string>(node.mapped())
                                                                    : "";
}

Names take_list(Attributes& attributes, const std::string& name) {
  const std::string list = take_text(attributes, name);
  return list.empty() ? Names{} : split(list, ' ');
}

}  // namespace

Attributes result_attributes(const std::string& kind, const Study& study) {
  return {{"kind", kind}, {"study", to_toml(study)}, {"program_version", WEIGHTSCAPE_VERSION}};
}

void write_layout(const Hdf5File& file, const Layout& layout, Packing packing) {
  Attributes attributes = stored_attributes(layout);
  const bool packed = layout.shard.count > 1;
  if (packed) {
    attributes["shard_index"] = layout.shard.index;
    attributes["shard_count"] = layout.shard.count;
    Shape whole;
    for (const std::string& name : layout.outer) whole.push_back(layout.dimension(name).size);
    attributes["item_shape"] = joined(whole, " ");
    write_dimension(file, shard_dimension(layout), packing);
  }
  for (const auto& [name, value] : attributes) file.set_attribute("/", name, value);
  for (const Dimension& dimension : layout.dimensions) {
    if (layout.is_stored(dimension)) write_dimension(file, dimension, packing);
  }

  const auto add = [&](const std::string& name, Type type, const Names& dimensions,
                       const std::string& description, std::optional<std::int64_t> fill) {
    Shape shape;
    for (const std::string& dimension : dimensions) {
      shape.push_back(packed && dimension == packed_dimension ? layout.items()
                                                              : layout.dimension(dimension).size);
    }
    const bool characters = !dimensions.empty() && dimensions.back() == byte_dimension;
    file.add_dataset(name, type, shape, packing, characters);
    if (characters) file.set_attribute(name, "_Encoding", Attribute("utf-8"));
    // A shard's constant may lie along a dimension that the shard leaves out.
    if (std::ranges::all_of(dimensions, [&](const std::string& dimension) { return file.has(dimension); })) {
      file.attach_scales(name, dimensions);
    } else {
      file.set_attribute(name, "whole_dimensions", Attribute(joined(dimensions, " ")));
    }
    file.set_attribute(name, "long_name", Attribute(description));
    if (fill) file.set_attribute(name, "_FillValue", filled_column(type, 1, *fill));
  };
  for (const Field& field : layout.fields) {
    Names dimensions = packed ? Names{packed_dimension} : layout.outer;
    dimensions.insert(dimensions.end(), field.inner.begin(), field.inner.end());
    add(field.name, field.type, dimensions, field.description, field.fill_value());
  }
  for (const Constant& constant :
       std::span(layout.constants).first(layout.shard.index == 0 ? layout.constants.size() : 0)) {
    add(constant.name, static_cast<Type>(constant.values.index()), constant.dimensions, constant.description,
        constant.fill_value());
    file.write(constant.name, 0, constant.values);
  }
}

Layout layout_from_attributes(Attributes stored, const std::string& name) {
  Layout layout;
  Attributes& attributes = layout.attributes = std::move(stored);
  const std::int64_t version = layout.version = take_integer(attributes, "format_version", 0);
  if (version < 1 || layout.text_attribute("kind").empty() || !attributes.contains("study"))
    refuse("{}: this is not a weightscape result.", name);
  if (version > format_version) {
    refuse("{}: it has format version {}, and this program reads up to {}. Upgrade weightscape.", name,
           version, format_version);
  }
  layout.shard = {take_integer(attributes, "shard_index", 0), take_integer(attributes, "shard_count", 1)};
  layout.outer = take_list(attributes, "item_dimensions");
  if (layout.shard.index < 0 || layout.shard.index >= layout.shard.count)
    refuse("{}: it is damaged: its shard is out of range.", name);
  return layout;
}

Result::Result(const std::filesystem::path& path)
    : Result(std::make_shared<Hdf5File>(Hdf5File::open(path))) {}

Result::Result(std::shared_ptr<const Datasets> data)
    : data_(std::move(data)), layout_(layout_from_attributes(data_->attributes("/"), name())) {
  if (layout_.shard.count > 1) restore_item_dimensions();
  read_datasets();
}

void Result::restore_item_dimensions() {
  const Names sizes = take_list(layout_.attributes, "item_shape");
  const Study source = study();
  for (std::size_t d = 0; d < layout_.outer.size() && d < sizes.size(); ++d) {
    const Axis* axis = kind() == "recall" ? nullptr : source.axis(layout_.outer[d]);
    layout_.dimensions.push_back(
        axis == nullptr ? counting_dimension(layout_.outer[d],
                                             static_cast<std::int64_t>(parse_number(sizes[d]).value_or(0)))
                        : dimension_of(*axis));
  }
}

Dimension dimension_of(const Axis& axis) {
  return dimension_of(axis.name, axis.count, [axis](std::int64_t i) { return axis.value(i); });
}

void Result::read_datasets() {
  const Names field_names = take_list(layout_.attributes, "item_datasets");
  const bool packed = layout_.shard.count > 1;
  const auto require = [&](bool sound, const std::string& dataset) {
    if (!sound) refuse("{}: it is damaged: dataset '{}' is missing or has the wrong shape.", name(), dataset);
  };
  std::map<std::string, Shape> shapes;
  for (const std::string& dataset : data_->datasets()) {
    DatasetInfo info = data_->info(dataset);
    shapes[dataset] = info.shape;
    Attributes attributes = data_->attributes(dataset);
    if (attributes.contains("whole_dimensions")) info.dimensions = take_list(attributes, "whole_dimensions");
    if (info.is_scale) {
      if (packed && dataset == packed_dimension) continue;
      layout_.dimensions.push_back(
          {dataset, info.size(), info.type,
           [data = data_, dataset, type = info.type](std::int64_t first, std::int64_t count) {
             return data->read(dataset, type, {first, count});
           }});
    } else if (std::ranges::contains(field_names, dataset)) {
      const auto outer = static_cast<std::ptrdiff_t>(packed ? 1 : layout_.outer.size());
      require(info.dimensions.size() == info.shape.size() && std::ssize(info.shape) >= outer &&
                  info.type != Type::text,
              dataset);
      // Values are read by position, so those of a transposed dataset would go to the wrong items.
      if (!packed && !std::equal(layout_.outer.begin(), layout_.outer.end(), info.dimensions.begin())) {
        refuse("{}: dataset '{}' must begin with the dimensions {}, in that order.", name(), dataset,
               joined(layout_.outer));
      }
      layout_.fields.push_back({dataset, info.type,
                                Names(info.dimensions.begin() + outer, info.dimensions.end()),
                                take_text(attributes, "long_name")});
    } else if (info.dimensions.size() == info.shape.size()) {  // anything else is a user's addition
      layout_.constants.push_back(
          {dataset, info.dimensions, take_text(attributes, "long_name"), make_column(info.type, 0)});
    }
  }
  for (const std::string& dimension : layout_.outer)
    require(std::ranges::contains(layout_.dimensions, dimension, &Dimension::name), dimension);
  for (const std::string& dataset : field_names) {
    const Field* field = layout_.field(dataset);
    require(field != nullptr && product(shapes[dataset]) == layout_.items() * layout_.extent(field->inner),
            dataset);
  }
}

Layout Result::with_constants() const {
  Layout layout = layout_;
  for (Constant& constant : layout.constants) {
    constant.values = data_->read(constant.name, static_cast<Type>(constant.values.index()),
                                  {0, layout.extent(constant.dimensions)});
  }
  return layout;
}

Contents Result::contents() const {
  require_whole(layout_, name());
  Contents contents{with_constants(), {}};
  const Range items{0, layout_.items()};
  if (const Field* status = layout_.field(status_field)) contents.values[status_field] = read(*status, items);
  for (const Field& field : layout_.fields) {
    if (field.name != status_field) contents.values[field.name] = read(field, items);
  }
  return contents;
}

Study stored_study(const Layout& layout, const std::string& name, const Names& settings) {
  return parse_study(layout.text_attribute("study"), name + " (its study)", settings);
}

Study Result::study(const Names& settings) const { return stored_study(layout_, name(), settings); }

Column Result::read(const Field& field, Range items) const {
  const std::int64_t width = layout_.extent(field.inner);
  return data_->read(field.name, field.type, {items.first * width, items.count * width});
}

// Near items are read together.
Column Result::gather(const Field& field, const std::vector<std::int64_t>& items) const {
  const std::size_t size = layout_.item_bytes(field);
  const std::int64_t longest = std::int64_t{1 << 22} / std::max<std::int64_t>(1, size) + 1;
  Column all = make_column(field.type, items.size() * layout_.extent(field.inner));
  const std::span<std::byte> to = bytes_of(all);
  std::vector<std::int64_t> order = numbers_from(0, std::ssize(items));
  const auto item = [&](std::int64_t k) { return items[k]; };
  if (!std::ranges::is_sorted(items)) std::ranges::sort(order, {}, item);
  for (auto first = order.begin(); first != order.end();) {
    const std::int64_t lowest = item(*first);
    const auto last = std::ranges::lower_bound(first, order.end(), lowest + longest, {}, item);
    const Column stretch = read(field, {lowest, item(last[-1]) - lowest + 1});
    const std::span<const std::byte> from = bytes_of(stretch);
    for (; first != last; ++first)
      std::copy_n(from.data() + (item(*first) - lowest) * size, size, to.data() + *first * size);
  }
  return all;
}

std::map<int, std::int64_t> Result::count_statuses() const {
  std::array<std::int64_t, 256> counts{};
  if (layout_.field(status_field) != nullptr) {
    for_each_range(layout_.items(), values_at_once, [&](Range range) {
      for (const std::uint8_t status : data_->read<std::uint8_t>(status_field, range)) ++counts.at(status);
    });
  }
  std::map<int, std::int64_t> found;
  for (int status = 0; status < std::ssize(counts); ++status) {
    if (counts.at(status) > 0) found[status] = counts.at(status);
  }
  return found;
}

void Result::require_kind(std::string_view wanted, std::string_view maker) const {
  if (kind() != wanted)
    refuse("{}: it holds a {}, and a {} is needed here. {} makes one.", name(), kind(), wanted,
           spelt::job(maker));
}

void require_whole(const Layout& layout, const std::string& name) {
  if (layout.shard.count > 1)
    refuse("{}: it is one shard of {}. Join them with {} first.", name, layout.shard.count,
           spelt::job("merge"));
}

void Result::require_whole_and_finished() const {
  require_whole(layout_, name());
  if (const std::int64_t left = pending(); left > 0) {
    refuse("{}: it is unfinished, with {} of {} still pending. Run its job again to finish it.", name(), left,
           layout_.items());
  }
}

}  // namespace weightscape
