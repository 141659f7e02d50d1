#pragma once

// What a result holds, apart from where it is kept.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <variant>

#include "host/range.hpp"
#include "host/text.hpp"

namespace weightscape {

inline constexpr std::int64_t format_version = 3;

// In the order of Column's alternatives.
enum class Type : std::uint8_t { float64, int64, int32, int16, uint8, text };
using Column = std::variant<std::vector<double>, std::vector<std::int64_t>, std::vector<std::int32_t>,
                            std::vector<std::int16_t>, std::vector<std::uint8_t>, Names>;

Column make_column(Type type, std::size_t count);
// What stands for a value that is not there yet: NaN, -1 or 255.
Column missing_values(Type type, std::size_t count);
Column filled_column(Type type, std::size_t count, std::int64_t value);
std::size_t size_of(Type type);
std::span<std::byte> bytes_of(Column& column);
std::span<const std::byte> bytes_of(const Column& column);

using Attribute = std::variant<std::string, std::int64_t, double>;
using Attributes = std::map<std::string, Attribute>;

// Empty if it is absent, or a number.
std::string text_of(const Attributes& attributes, const std::string& name);

// A named dimension with its coordinates, which are made on demand since there may be very many.
struct Dimension {
  std::string name;
  std::int64_t size = 0;
  Type type = Type::int64;
  std::function<Column(std::int64_t first, std::int64_t count)> coordinates;
};

Dimension counting_dimension(std::string name, std::int64_t size, std::int64_t from = 0);
Dimension dimension_of(std::string name, std::int64_t size, std::function<double(std::int64_t)> value);
Dimension dimension_of(std::string name, std::vector<double> values);
Dimension named_dimension(std::string name, const Names& labels);

// Text that a job writes item by item needs a fixed size. So it lies as UTF-8 along this inner dimension,
// padded with zeros: netCDF's character array, which xarray shows as strings.
inline const std::string byte_dimension = "label.byte";
// Among labels that are integers, any of which may be -1.
inline constexpr std::int64_t no_label = INT64_MIN;

// A dataset that a job computes item by item. Its dimensions are the items' and then its own.
struct Field {
  std::string name;
  Type type = Type::float64;
  Names inner;
  std::string description;
  int since = 1;  // the format version that introduced it

  [[nodiscard]] bool holds_text() const { return inner == Names{byte_dimension}; }
  // The integer that readers should show as missing, if there is one.
  [[nodiscard]] std::optional<std::int64_t> fill_value() const;
  // What its values are until they have been computed.
  [[nodiscard]] Column pending_values(std::size_t count) const;
};

// A dataset that is known from the start.
struct Constant {
  std::string name;
  Names dimensions;
  std::string description;
  Column values;

  [[nodiscard]] std::optional<std::int64_t> fill_value() const;
};

// Part `index` of `count` takes one item from each run of `count`, at a place that varies from run to run. So
// it is an even sample whatever the shape of the grid.
struct Shard {
  std::int64_t index = 0, count = 1;

  [[nodiscard]] std::int64_t item(std::int64_t position) const;
  [[nodiscard]] std::int64_t size(std::int64_t items) const;
  bool operator==(const Shard&) const = default;
};

struct Layout {
  Attributes attributes;  // `kind` and `study` among them
  std::vector<Dimension> dimensions;
  Names outer;  // the dimensions that the items fill, the last one fastest
  std::vector<Field> fields;
  std::vector<Constant> constants;  // of a job's shards, only the first stores them
  Shard shard;
  std::int64_t version = format_version;  // a stored result keeps the one that it was started in

  [[nodiscard]] std::string text_attribute(const std::string& name) const {
    return text_of(attributes, name);
  }
  [[nodiscard]] const Dimension& dimension(std::string_view name) const;
  [[nodiscard]] const Field* field(std::string_view name) const;
  template <class T>
  [[nodiscard]] const std::vector<T>& constant(std::string_view name) const {
    const auto found = std::ranges::find(constants, name, &Constant::name);
    if (found == constants.end()) throw std::runtime_error(text("the result has no dataset '{}'", name));
    return std::get<std::vector<T>>(found->values);
  }
  [[nodiscard]] std::int64_t extent(const Names& names) const;
  [[nodiscard]] std::int64_t items() const { return shard.size(extent(outer)); }
  [[nodiscard]] std::size_t item_bytes(const Field& field) const {
    return size_of(field.type) * extent(field.inner);
  }
  [[nodiscard]] double item_bytes() const;
  [[nodiscard]] double file_bytes() const;
  // A shard leaves out the items' dimensions, whose coordinates follow from the study.
  [[nodiscard]] bool is_stored(const Dimension& dimension) const;
  // Drops the other fields but the statuses, and the dimensions that only they had. No names keep all.
  void keep_only(const Names& datasets);
};

// A job records each input besides its study, such as its patterns, in a text attribute given_NAME.
inline constexpr std::string_view given_prefix = "given_";

// A fingerprint of some data, the same on every machine. It guards against slips, not against forgery.
class Digest {
 public:
  Digest& add(std::span<const std::byte> bytes);
  Digest& add(const std::vector<double>& values) { return add(std::as_bytes(std::span(values))); }
  Digest& add(const std::string& word) { return add(std::as_bytes(std::span(word))); }
  Digest& add(const Names& words);
  [[nodiscard]] std::uint64_t value() const { return state_; }
  [[nodiscard]] std::string hex() const { return text("{:016x}", state_); }

 private:
  std::uint64_t state_ = 0;
};

// The layout's attributes, with those that describe the format.
Attributes stored_attributes(const Layout& layout);

// Of the kind, the study and all that was given.
std::string identity_of(const Layout& layout);

// The values of some consecutive items, by field.
using Tile = std::map<std::string, Column, std::less<>>;

// A whole result in memory.
struct Contents {
  Layout layout;
  Tile values;  // of its fields
};

template <class T>
const std::vector<T>& values_of(const Tile& tile, std::string_view name) {
  const auto found = tile.find(name);
  if (found == tile.end()) throw std::logic_error(text("a tile lacks '{}'", name));
  return std::get<std::vector<T>>(found->second);
}

// Every job has this field. It is written last, so an item counts as done only once its values are safe.
inline const std::string status_field = "status";
// With several runs in an item, this holds each one's status. The item is ok if any of them is.
inline const std::string run_status_field = "run_status";
inline constexpr std::uint8_t pending_status = 255;

}  // namespace weightscape
