#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace weightscape {

struct Token {
  enum class Kind : std::uint8_t { number, name, symbol, end_of_line, end };

  Kind kind;
  std::string_view text;  // a symbol's is its plain form
  std::size_t offset;
  double number = 0;

  [[nodiscard]] bool is(std::string_view symbol) const { return kind == Kind::symbol && text == symbol; }
};

// The last is Kind::end. A line goes on while a bracket is open, or after an operator.
std::vector<Token> tokens_of(std::string_view source);

// Throws InputError with the line and column of this place in the text.
[[noreturn]] void refuse_at(std::string_view source, std::size_t offset, std::string_view cause);

bool is_identifier(std::string_view name);

}  // namespace weightscape
