#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weightscape {

// Besides the numbers in its lists, of which a study that was written out may have any amount.
inline constexpr std::size_t most_study_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t most_key_parts = 32;

// Refuses TOML that is too long, or too deep for the parser, whose stack a long dotted key would overflow.
// It knows only strings, comments and brackets, and leaves every other fault to the parser.
class StudyLimits {
 public:
  explicit StudyLimits(std::string origin, std::size_t most_bytes = SIZE_MAX)
      : origin_(std::move(origin)), most_bytes_(most_bytes) {}

  // The text may come in pieces.
  void check(std::string_view piece);

 private:
  enum class Within : std::uint8_t { code, comment, opening_quotes, string, long_string };

  void take(char letter);
  void take_code(char letter);

  std::string origin_;
  std::size_t most_bytes_;
  std::size_t bytes_ = 0, line_ = 1, dots_ = 0;
  std::int64_t open_lists_ = 0;
  Within within_ = Within::code;
  char quote_ = '"';
  int quotes_in_a_row_ = 0;
  bool escaped_ = false;
};

}  // namespace weightscape
