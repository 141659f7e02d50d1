#include "host/file/layout.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

// Counts and verdicts, which the user can then average or draw without tripping over the marker.
std::optional<std::int64_t> fill_value_of(std::string_view name, Type type) {
  if (type == Type::int16) return -1;
  if (type == Type::uint8 && name == "regime") return 255;
  if (type == Type::int64 && name == "recalled_label") return no_label;
  return std::nullopt;
}

}  // namespace

Column make_column(Type type, std::size_t count) {
  switch (type) {
    case Type::float64:
      return std::vector<double>(count);
    case Type::int64:
      return std::vector<std::int64_t>(count);
    case Type::int32:
      return std::vector<std::int32_t>(count);
    case Type::int16:
      return std::vector<std::int16_t>(count);
    case Type::uint8:
      return std::vector<std::uint8_t>(count);
    case Type::text:
      break;
  }
  return Names(count);
}

Column missing_values(Type type, std::size_t count) {
  if (type == Type::float64) return std::vector<double>(count, std::numeric_limits<double>::quiet_NaN());
  Column column = make_column(type, count);
  std::ranges::fill(bytes_of(column), std::byte{0xFF});
  return column;
}

Column filled_column(Type type, std::size_t count, std::int64_t value) {
  Column column = make_column(type, count);
  std::visit(
      [&]<class T>(std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) std::ranges::fill(values, static_cast<T>(value));
      },
      column);
  return column;
}

std::optional<std::int64_t> Field::fill_value() const { return fill_value_of(name, type); }

Column Field::pending_values(std::size_t count) const {
  const std::optional<std::int64_t> fill = holds_text() ? 0 : fill_value();
  return fill ? filled_column(type, count, *fill) : missing_values(type, count);
}

// A fill value makes xarray turn integers into reals, so labels have one only if they need it.
std::optional<std::int64_t> Constant::fill_value() const {
  const auto* integers = std::get_if<std::vector<std::int64_t>>(&values);
  if (integers != nullptr && std::ranges::contains(*integers, no_label)) return no_label;
  return fill_value_of(name, static_cast<Type>(values.index()));
}

std::size_t size_of(Type type) {
  return std::visit([](const auto& values) { return sizeof values[0]; }, make_column(type, 0));
}

std::span<std::byte> bytes_of(Column& column) {
  return std::visit([](auto& values) { return std::as_writable_bytes(std::span(values)); }, column);
}

std::span<const std::byte> bytes_of(const Column& column) {
  return std::visit([](const auto& values) { return std::as_bytes(std::span(values)); }, column);
}

Dimension named_dimension(std::string name, const Names& labels) {
  return {std::move(name), std::ssize(labels), Type::text, [labels](std::int64_t first, std::int64_t count) {
            return Column(Names(labels.begin() + first, labels.begin() + first + count));
          }};
}

Dimension counting_dimension(std::string name, std::int64_t size, std::int64_t from) {
  return {std::move(name), size, Type::int64, [from](std::int64_t first, std::int64_t count) {
            return Column(numbers_from(from + first, count));
          }};
}

Dimension dimension_of(std::string name, std::int64_t size, std::function<double(std::int64_t)> value) {
  return {std::move(name), size, Type::float64,
          [value = std::move(value)](std::int64_t first, std::int64_t count) {
            std::vector<double> values(count);
            for (std::int64_t i = 0; i < count; ++i) values[i] = value(first + i);
            return Column(std::move(values));
          }};
}

Dimension dimension_of(std::string name, std::vector<double> values) {
  const std::int64_t size = std::ssize(values);
  return dimension_of(std::move(name), size,
                      [values = std::move(values)](std::int64_t i) { return values[i]; });
}

// Stored shards depend on this formula. The turn is the golden ratio's sequence, which has no period.
std::int64_t Shard::item(std::int64_t position) const {
  if (count == 1) return position;
  const std::uint64_t fraction = (static_cast<std::uint64_t>(position) * 0x9E3779B97F4A7C15U) >> 32U;
  const auto turn = static_cast<std::int64_t>((fraction * static_cast<std::uint64_t>(count)) >> 32U);
  return position * count + (index + turn) % count;
}

std::int64_t Shard::size(std::int64_t items) const {
  return items / count + (item(items / count) < items ? 1 : 0);
}

// Stored results depend on this formula: SplitMix64's mixer, over the length and then each word.
Digest& Digest::add(std::span<const std::byte> bytes) {
  const auto mix = [&](std::uint64_t word) {
    state_ = (state_ ^ word) + 0x9E3779B97F4A7C15U;
    state_ = (state_ ^ (state_ >> 30U)) * 0xBF58476D1CE4E5B9U;
    state_ = (state_ ^ (state_ >> 27U)) * 0x94D049BB133111EBU;
    state_ ^= state_ >> 31U;
  };
  mix(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
    mix(word);
  }
  return *this;
}

Digest& Digest::add(const Names& words) {
  for (const std::string& word : words) add(word);
  return *this;
}

Attributes stored_attributes(const Layout& layout) {
  Attributes attributes = layout.attributes;
  attributes["format_version"] = layout.version;
  Names field_names;
  for (const Field& field : layout.fields) field_names.push_back(field.name);
  if (!field_names.empty()) attributes["item_datasets"] = joined(field_names, " ");
  if (!layout.outer.empty()) attributes["item_dimensions"] = joined(layout.outer, " ");
  return attributes;
}

std::string identity_of(const Layout& layout) {
  Digest digest;
  for (const auto& [name, value] : layout.attributes) {
    if (name == "kind" || name == "study" || name.starts_with(given_prefix))
      digest.add(layout.text_attribute(name));
  }
  return digest.hex();
}

std::string text_of(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  const std::string* value = found == attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
  return value == nullptr ? "" : *value;
}

const Dimension& Layout::dimension(std::string_view name) const {
  const auto found = std::ranges::find(dimensions, name, &Dimension::name);
  if (found == dimensions.end()) throw std::runtime_error(text("the result has no dimension '{}'", name));
  return *found;
}

const Field* Layout::field(std::string_view name) const {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

std::int64_t Layout::extent(const Names& names) const {
  std::int64_t product = 1;
  for (const std::string& name : names) product *= dimension(name).size;
  return product;
}

double Layout::item_bytes() const {
  double bytes = 0;
  for (const Field& field : fields) bytes += static_cast<double>(item_bytes(field));
  return bytes;
}

void Layout::keep_only(const Names& datasets) {
  if (datasets.empty()) return;
  Names known;
  for (const Field& one : fields) known.push_back(one.name);
  for (const std::string& name : datasets) {
    if (field(name) == nullptr)
      refuse("{}: '{}' is not one that can be chosen. {}", spelt::option("datasets"), name,
             suggestion(name, known));
  }
  std::erase_if(fields, [&](const Field& one) {
    return one.name != status_field && one.name != run_status_field &&
           !std::ranges::contains(datasets, one.name);
  });
  Names used = outer;
  for (const Field& one : fields) used.insert(used.end(), one.inner.begin(), one.inner.end());
  for (const Constant& one : constants) used.insert(used.end(), one.dimensions.begin(), one.dimensions.end());
  std::erase_if(dimensions, [&](const Dimension& one) { return !std::ranges::contains(used, one.name); });
}

bool Layout::is_stored(const Dimension& dimension) const {
  return shard.count == 1 || !std::ranges::contains(outer, dimension.name);
}

double Layout::file_bytes() const {
  constexpr double metadata = 20000;
  double bytes = metadata + static_cast<double>(text_attribute("study").size());
  bytes += (item_bytes() + (shard.count > 1 ? 8 : 0)) * static_cast<double>(items());
  for (const Dimension& dimension : dimensions)
    bytes += is_stored(dimension) ? 8.0 * static_cast<double>(dimension.size) : 0;
  for (const Constant& constant : constants)
    bytes += shard.index == 0 ? static_cast<double>(bytes_of(constant.values).size()) : 0;
  return bytes;
}

}  // namespace weightscape
