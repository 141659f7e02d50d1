#include "host/memory/labels.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace weightscape {
namespace {

std::int64_t to_integer(const std::string& label) {
  const double number = parse_number(label).value_or(NAN);
  return std::abs(number) < 0x1p53 ? static_cast<std::int64_t>(number) : no_label;
}

}  // namespace

bool are_integers(const Names& labels) {
  const auto fits = [](const std::string& label) {
    const std::int64_t integer = to_integer(label);
    return label.empty() || (integer != no_label && label == text("{}", integer));
  };
  return !std::ranges::all_of(labels, &std::string::empty) && std::ranges::all_of(labels, fits);
}

void Labels::append(std::int64_t before, Labels more, std::int64_t count) {
  if (empty() && more.empty()) return;
  const auto allows_integers = [](const Labels& labels) {
    return labels.integers || std::ranges::all_of(labels.names, &std::string::empty);
  };
  integers = (integers || more.integers) && allows_integers(*this) && allows_integers(more);
  names.resize(before);
  more.names.resize(count);
  std::ranges::move(more.names, std::back_inserter(names));
}

Column Labels::column() const {
  if (!integers) return names;
  std::vector<std::int64_t> numbers(names.size());
  std::ranges::transform(names, numbers.begin(), to_integer);
  return numbers;
}

std::size_t Labels::longest() const {
  std::size_t bytes = 1;
  for (const std::string& name : names) bytes = std::max(bytes, name.size());
  return bytes;
}

void Labels::add_field(Layout& layout, Field field) const {
  field.type = integers ? Type::int64 : Type::uint8;
  if (!integers) {
    field.inner = {byte_dimension};
    layout.dimensions.push_back(counting_dimension(byte_dimension, static_cast<std::int64_t>(longest())));
  }
  layout.fields.push_back(std::move(field));
}

Column Labels::values_at(const std::vector<std::int64_t>& positions, std::size_t bytes_each) const {
  if (integers) {
    std::vector<std::int64_t> numbers;
    for (const std::int64_t at : positions) numbers.push_back(at < 0 ? no_label : to_integer(names[at]));
    return numbers;
  }
  std::vector<std::uint8_t> bytes(positions.size() * bytes_each);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] >= 0) std::ranges::copy(names[positions[i]], &bytes[i * bytes_each]);
  }
  return bytes;
}

}  // namespace weightscape
