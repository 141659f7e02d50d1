#pragma once

#include <map>
#include <string>
#include <string_view>

namespace weightscape {

// A constant plus multiples of named parameters.
struct Affine {
  double constant = 0;
  std::map<std::string, double> terms;

  [[nodiscard]] bool is(double value) const { return terms.empty() && constant == value; }
  bool operator==(const Affine&) const = default;
};

// Reads numbers, names, + - * / and brackets. Throws InputError, without a location, if the text is not
// affine in its names.
Affine parse_affine(std::string_view expression);

// Text that parses back to exactly this.
std::string to_text(const Affine& affine);

bool is_identifier(std::string_view name);

}  // namespace weightscape
