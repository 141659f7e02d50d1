#include "host/study/affine.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/error.hpp"

namespace weightscape {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

template <class Change>
Affine changed(Affine affine, const Change& change) {
  affine.constant = change(affine.constant);
  for (auto& [name, coefficient] : affine.terms) coefficient = change(coefficient);
  return affine;
}

Affine scaled(Affine affine, double factor) {
  return changed(std::move(affine), [&](double value) { return value * factor; });
}

// NOLINTBEGIN(misc-no-recursion): the depth is bounded by deepest_nesting.
class Parser {
 public:
  explicit Parser(std::string_view expression) : whole_(expression), rest_(expression) {}

  Affine parse() {
    const Affine result = sum();
    if (!rest_.empty())
      fail(text("'{}' is unexpected; use only numbers, names, + - * / and brackets", rest_.substr(0, 20)));
    return changed(result, [&](double value) {
      if (!std::isfinite(value)) fail("it is not finite");
      return value + 0.0;  // no negative zero
    });
  }

 private:
  static constexpr int deepest_nesting = 32;

  [[noreturn]] void fail(std::string_view cause) const {
    refuse("cannot read \"{}\": {}", whole_.substr(0, 80), cause);
  }

  bool take(char symbol) {
    rest_ = trimmed(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Affine sum() {
    Affine result = product();
    for (bool plus = false; (plus = take('+')) || take('-');) {
      const Affine next = scaled(product(), plus ? 1 : -1);
      result.constant += next.constant;
      for (const auto& [name, coefficient] : next.terms) result.terms[name] += coefficient;
    }
    return result;
  }

  Affine product() {
    Affine result = factor();
    for (bool times = false; (times = take('*')) || take('/');) {
      const Affine next = factor();
      if (!next.terms.empty() && !(times && result.terms.empty())) {
        fail("it is not affine: parameters may be added, and multiplied or divided by numbers only");
      }
      if (times) {
        result = next.terms.empty() ? scaled(result, next.constant) : scaled(next, result.constant);
      } else {
        result = changed(result, [&](double value) { return value / next.constant; });
      }
    }
    return result;
  }

  Affine factor() {
    if (++depth_ > deepest_nesting) fail("it is nested too deeply");
    Affine result;
    if (take('-')) {
      result = scaled(factor(), -1);
    } else if (take('+')) {
      result = factor();
    } else if (take('(')) {
      result = sum();
      if (!take(')')) fail("a ')' is missing");
    } else {
      result = atom();
    }
    --depth_;
    return result;
  }

  Affine atom() {
    Affine result;
    const char* end = nullptr;
    if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) {
      const auto parsed = std::from_chars(rest_.begin(), rest_.end(), result.constant);
      if (parsed.ec != std::errc{}) fail("a number is malformed or out of range");
      end = parsed.ptr;
    } else {
      end = std::ranges::find_if_not(rest_, is_name_letter);
      if (end == rest_.begin()) fail("a number or a parameter's name is missing");
      result.terms[std::string(rest_.begin(), end)] = 1;
    }
    rest_ = {end, rest_.end()};
    return result;
  }

  std::string_view whole_, rest_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Affine parse_affine(std::string_view expression) { return Parser(expression).parse(); }

std::string to_text(const Affine& affine) {
  std::string result = affine.constant != 0 || affine.terms.empty() ? text("{}", affine.constant) : "";
  for (const auto& [name, coefficient] : affine.terms) {
    if (coefficient < 0) {
      result += result.empty() ? "-" : " - ";
    } else if (!result.empty()) {
      result += " + ";
    }
    result += std::abs(coefficient) == 1 ? name : text("{}*{}", std::abs(coefficient), name);
  }
  return result;
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_name_letter);
}

}  // namespace weightscape
