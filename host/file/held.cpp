#include "host/file/held.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

using Bytes = std::vector<std::uint8_t>;

Names to_text(const Bytes& bytes, std::ptrdiff_t bytes_each) {
  Names words;
  for (auto first = bytes.begin(); first != bytes.end(); first += bytes_each)
    words.emplace_back(first, std::find(first, first + bytes_each, 0));
  return words;
}

api::Array to_characters(const api::Array& array) {
  const Names& words = array.as<std::string>();
  std::size_t longest = 1;
  for (const std::string& word : words) longest = std::max(longest, word.size());
  Bytes bytes(words.size() * longest);
  for (std::size_t i = 0; i < words.size(); ++i) std::ranges::copy(words[i], &bytes[i * longest]);
  api::Array characters{array.dimensions, array.shape, array.description, std::move(bytes)};
  characters.dimensions.push_back(byte_dimension);
  characters.shape.push_back(static_cast<std::int64_t>(longest));
  return characters;
}

// Whether the conversion keeps the value, or only rounds it to a real.
template <class To, class From>
bool fits(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    return true;
  } else if constexpr (std::is_floating_point_v<From>) {
    return value >= -0x1p63 && value < 0x1p63 &&
           static_cast<From>(static_cast<std::int64_t>(value)) == value &&
           std::in_range<To>(static_cast<std::int64_t>(value));
  } else {
    return std::in_range<To>(value);
  }
}

class HeldArrays final : public Datasets {
 public:
  explicit HeldArrays(const api::Result& held) : attributes_(held.attributes) {
    const Names fields = split(text_of(attributes_, "item_datasets"), ' ');
    for (const auto& [name, array] : held.arrays) {
      const std::int64_t count = std::visit([](const auto& all) { return std::ssize(all); }, array.values);
      if (array.dimensions.size() != array.shape.size() || product(array.shape) != count)
        refuse("{}: the values of '{}' do not fill its shape.", name_, name);
      const bool as_characters =
          std::holds_alternative<Names>(array.values) && std::ranges::contains(fields, name);
      arrays_[name] = as_characters ? &(made_[name] = to_characters(array)) : &array;
    }
    for (const auto& [name, array] : std::map(arrays_)) {
      for (std::size_t d = 0; d < array->shape.size(); ++d)
        require_dimension(array->dimensions[d], array->shape[d]);
    }
  }

  [[nodiscard]] const std::string& name() const override { return name_; }

  [[nodiscard]] Names datasets() const override {
    Names names;
    for (const auto& [name, array] : arrays_) names.push_back(name);
    return names;
  }

  [[nodiscard]] bool has(const std::string& dataset) const override { return arrays_.contains(dataset); }

  [[nodiscard]] DatasetInfo info(const std::string& dataset) const override {
    const api::Array& array = find(dataset);
    const bool is_scale = array.dimensions == Names{dataset};
    return {static_cast<Type>(array.values.index()),
            array.shape,
            is_scale ? Names{} : array.dimensions,
            is_scale,
            {}};
  }

  [[nodiscard]] Attributes attributes(const std::string& object) const override {
    return object == "/" ? attributes_ : Attributes{{"long_name", find(object).description}};
  }

 private:
  // One without coordinates counts from 0.
  void require_dimension(const std::string& dimension, std::int64_t size) {
    if (!has(dimension))
      arrays_[dimension] = &(made_[dimension] = {{dimension}, {size}, "", numbers_from(0, size)});
    if (find(dimension).dimensions != Names{dimension} || find(dimension).shape[0] != size)
      refuse("{}: its arrays do not agree about the dimension '{}'.", name_, dimension);
  }

  [[noreturn]] void fail(const std::string& dataset) const {
    refuse("{}: cannot read dataset '{}'. It is missing, or has been changed.", name_, dataset);
  }

  [[nodiscard]] const api::Array& find(const std::string& dataset) const {
    if (!has(dataset)) fail(dataset);
    return *arrays_.at(dataset);
  }

  [[nodiscard]] Column read_values(const std::string& dataset, Type type, Range range) const override {
    const api::Array& array = find(dataset);
    if (range.end() > product(array.shape)) fail(dataset);
    Column values = make_column(type, range.count);
    std::visit(
        [&]<class To, class From>(std::vector<To>& to, const std::vector<From>& all) {
          const auto from = std::span(all).subspan(range.first, range.count);
          if constexpr (std::is_same_v<To, From>) {
            std::ranges::copy(from, to.begin());
          } else if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>) {
            if (!std::ranges::all_of(from, fits<To, From>)) fail(dataset);
            std::ranges::transform(from, to.begin(), [](From value) { return static_cast<To>(value); });
          } else {
            fail(dataset);
          }
        },
        values, array.values);
    return values;
  }

  std::string name_ = spelt::held_result();
  const Attributes& attributes_;
  std::map<std::string, const api::Array*> arrays_;
  std::map<std::string, api::Array> made_;  // those that a file would hold in another form
};

}  // namespace

api::Result to_arrays(Contents contents) {
  const Layout& layout = contents.layout;
  api::Result result{.attributes = stored_attributes(layout)};
  const auto add = [&](const std::string& name, const Names& dimensions, const std::string& description,
                       Column values, std::optional<std::int64_t> fill) {
    Shape shape;
    for (const std::string& dimension : dimensions) shape.push_back(layout.dimension(dimension).size);
    result.arrays[name] = {dimensions, shape, description, std::move(values), fill};
  };
  for (const Dimension& one : layout.dimensions) {
    if (one.name != byte_dimension) add(one.name, {one.name}, "", one.coordinates(0, one.size), {});
  }
  for (Constant& one : contents.layout.constants) {
    const std::optional<std::int64_t> fill = one.fill_value();
    add(one.name, one.dimensions, one.description, std::move(one.values), fill);
  }
  for (const Field& field : layout.fields) {
    Names dimensions = layout.outer;
    Column& values = contents.values.at(field.name);
    if (field.holds_text()) {
      values = to_text(std::get<Bytes>(values), layout.extent(field.inner));
    } else {
      dimensions.insert(dimensions.end(), field.inner.begin(), field.inner.end());
    }
    add(field.name, dimensions, field.description, std::move(values), field.fill_value());
  }
  return result;
}

std::shared_ptr<const Datasets> open_arrays(const api::Result& held) {
  return std::make_shared<HeldArrays>(held);
}

}  // namespace weightscape
