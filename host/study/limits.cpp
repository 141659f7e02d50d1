#include "host/study/limits.hpp"

#include <utility>

#include "host/error.hpp"

namespace weightscape {
namespace {

bool is_among(char letter, std::string_view letters) { return letters.contains(letter); }

}  // namespace

void StudyLimits::check(std::string_view piece) {
  for (const char letter : piece) {
    take(letter);
    line_ += letter == '\n' ? 1 : 0;
    const bool listed = within_ == Within::code && open_lists_ > 0 &&
                        ((letter >= '0' && letter <= '9') || is_among(letter, ".,+-eE[] \t\r\n"));
    if (!listed && ++bytes_ > most_bytes_) {
      refuse("{}: a study file may be at most {} MiB, besides the numbers in its lists.", origin_,
             most_bytes_ >> 20U);
    }
  }
}

void StudyLimits::take(char letter) {
  const bool quote = letter == quote_ && !escaped_;
  // What a run of quotes meant shows only after it.
  if (within_ == Within::opening_quotes && !quote)
    within_ = quotes_in_a_row_ == 1 ? Within::string : Within::code;
  if (within_ == Within::long_string && !quote && quotes_in_a_row_ >= 3) within_ = Within::code;
  quotes_in_a_row_ = quote ? quotes_in_a_row_ + 1 : 0;
  escaped_ = !escaped_ && letter == '\\' && quote_ == '"' &&
             (within_ == Within::string || within_ == Within::long_string);

  if (within_ == Within::code) {
    take_code(letter);
  } else if (within_ == Within::opening_quotes && quotes_in_a_row_ == 3) {
    within_ = Within::long_string;
    quotes_in_a_row_ = 0;
  } else if ((within_ == Within::string && quote) || (within_ == Within::comment && letter == '\n')) {
    within_ = Within::code;
  }
}

void StudyLimits::take_code(char letter) {
  if (letter == '"' || letter == '\'') {
    within_ = Within::opening_quotes;
    quote_ = letter;
    quotes_in_a_row_ = 1;
  }
  if (letter == '#') within_ = Within::comment;
  if (letter == '[') ++open_lists_;
  if (letter == ']') --open_lists_;
  if (is_among(letter, ",=#\n")) dots_ = 0;
  if (letter == '.' && ++dots_ == most_key_parts)
    refuse("{}:{}: this is not a valid study: a key has at most {} parts.", origin_, line_, most_key_parts);
}

}  // namespace weightscape
