#pragma once

#include <map>
#include <memory>

#include "host/formula/formula.hpp"

namespace weightscape {

// A number of a study: a constant plus multiples of named parameters, which the kernels work out themselves,
// plus any other formula in the parameters.
struct Affine {
  double constant = 0;
  std::map<std::string, double> terms;
  std::shared_ptr<const Expression> rest{};

  [[nodiscard]] bool is_constant() const { return terms.empty() && !rest; }
  [[nodiscard]] bool is(double value) const { return is_constant() && constant == value; }
  [[nodiscard]] Names parameters() const;
  bool operator==(const Affine& other) const;
};

// Throws InputError, without the study's place, unless the text is a formula in these parameters.
Affine parse_affine(std::string_view source, const Names& parameters);

// Text that parses back to the same value.
std::string to_text(const Affine& affine);

}  // namespace weightscape
