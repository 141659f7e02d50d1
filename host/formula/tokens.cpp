#include "host/formula/tokens.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "host/error.hpp"

namespace weightscape {
namespace {

// As written, and plain. Longer ones come first. Those beyond ASCII are what a copy from a paper brings.
constexpr std::array<std::pair<std::string_view, std::string_view>, 27> symbols{{
    {"**", "^"},      {"<=", "<="},     {">=", ">="},    {"==", "=="},    {"!=", "!="},    {"+", "+"},
    {"-", "-"},       {"*", "*"},       {"/", "/"},      {"^", "^"},      {"<", "<"},      {">", ">"},
    {"=", "="},       {"(", "("},       {")", ")"},      {",", ","},      {"'", "'"},      {"\u2212", "-"},
    {"\u2013", "-"},  {"\u00d7", "*"},  {"\u00b7", "*"}, {"\u22c5", "*"}, {"\u2032", "'"}, {"\u2019", "'"},
    {"\u2264", "<="}, {"\u2265", ">="}, {"\u00a0", ""},
}};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}
bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80; }

// So many characters from the start.
std::string_view first_characters(std::string_view words, int count) {
  const auto* end =
      std::ranges::find_if(words, [&](char byte) { return starts_character(byte) && count-- == 0; });
  return {words.begin(), end};
}

}  // namespace

std::vector<Token> tokens_of(std::string_view source) {
  using enum Token::Kind;
  std::vector<Token> tokens;
  std::int64_t open_brackets = 0;
  for (std::size_t at = 0, length = 0; at < source.size(); at += length) {
    const std::string_view rest = source.substr(at);
    length = 1;
    if (rest[0] == '#') {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest[0] == '\n' || rest[0] == ';') {
      const bool may_end = !tokens.empty() && tokens.back().kind != end_of_line &&
                           (tokens.back().kind != symbol || tokens.back().is(")") || tokens.back().is("'"));
      if (may_end && open_brackets <= 0) tokens.push_back({end_of_line, "", at});
    } else if (is_digit(rest[0]) || rest[0] == '.') {
      double value = 0;
      const auto parsed = std::from_chars(rest.begin(), rest.end(), value);
      if (parsed.ec != std::errc{}) refuse_at(source, at, "a number is malformed or out of range");
      length = parsed.ptr - rest.begin();
      tokens.push_back({number, rest.substr(0, length), at, value});
    } else if (is_name_letter(rest[0])) {
      length = std::ranges::find_if_not(rest, is_name_letter) - rest.begin();
      tokens.push_back({name, rest.substr(0, length), at});
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      const auto* known =
          std::ranges::find_if(symbols, [&](const auto& one) { return rest.starts_with(one.first); });
      if (known == symbols.end()) {
        refuse_at(source, at,
                  text("'{}' is unexpected. Use numbers, names in ASCII, + - * / ^ < > and round brackets",
                       first_characters(rest, 1)));
      }
      length = known->first.size();
      open_brackets += (rest[0] == '(' ? 1 : 0) - (rest[0] == ')' ? 1 : 0);
      if (!known->second.empty()) tokens.push_back({symbol, known->second, at});
    }
  }
  tokens.push_back({end, "", source.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

void refuse_at(std::string_view source, std::size_t offset, std::string_view cause) {
  const std::string_view before = source.substr(0, offset);
  const std::size_t start = before.rfind('\n') + 1;
  const std::string_view line = trimmed(source.substr(start, source.find('\n', start) - start));
  const bool has_lines = source.contains('\n');
  refuse("cannot read \"{}\" at {}column {}: {}", first_characters(line, 80),
         has_lines ? text("line {}, ", 1 + std::ranges::count(before, '\n')) : "",
         1 + std::ranges::count_if(before.substr(start), starts_character), cause);
}

bool is_identifier(std::string_view name) {
  return !name.empty() && !is_digit(name[0]) && std::ranges::all_of(name, is_name_letter);
}

}  // namespace weightscape
