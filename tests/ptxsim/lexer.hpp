#pragma once

// The words and numbers of PTX text.

#include <algorithm>
#include <cstring>

#include "tests/ptxsim/program.hpp"

namespace ptxsim {

using Word = std::string_view;

[[noreturn]] inline void unsupported(Word what) {
  fail(cudaErrorNotSupported, "unsupported PTX: ", what.substr(0, 200));
}

class Lexer {
 public:
  explicit Lexer(Word text) : text_(text) {}

  const char* here() {
    skip();
    return text_.data() + at_;
  }
  Word next() {
    skip();
    const std::size_t start = at_;
    if (at_ == text_.size()) unsupported("the text ends too soon");
    if (text_[at_] == '"') at_ = text_.find('"', at_ + 1);
    while (at_ < text_.size()) {
      const bool scoped = at_ > start && text_.substr(at_, 2) == "::";
      if (!scoped && !in_word(text_[at_])) break;
      at_ += scoped ? 2 : 1;
    }
    if (at_ == start || text_[start] == '"') ++at_;
    return text_.substr(start, at_ - start);
  }
  bool done() { return here() == text_.data() + text_.size(); }
  Word peek() { return done() ? Word{} : Lexer(*this).next(); }
  bool take(Word word) { return peek() == word && !next().empty(); }
  void expect(Word word) {
    if (!take(word)) unsupported(text("expected ", word, " before ", text_.substr(at_, 80)));
  }
  Word until(char end) {
    const std::size_t start = at_;
    at_ = std::min(text_.find(end, at_), text_.size());
    return text_.substr(start, at_ - start);
  }
  // After an opening brace.
  void skip_block() {
    for (int depth = 1; depth > 0; ++at_) {
      if (at_ == text_.size()) unsupported("a block does not end");
      if (text_[at_] == '/' && text_[at_ + 1] == '/') until('\n');
      depth += (text_[at_] == '{') - (text_[at_] == '}');
    }
  }
  u64 number() {
    const bool negative = take("-");
    const std::string word(next());
    const bool is_float = word.size() > 2 && word[0] == '0' && std::strchr("fFdD", word[1]) != nullptr;
    char* end = nullptr;
    const u64 value = is_float ? std::strtoull(&word[2], &end, 16) : std::strtoull(word.data(), &end, 0);
    if (*end != 0 && Word(end) != "U") unsupported(word);
    return negative ? -value : value;
  }

 private:
  static bool in_word(char c) { return std::isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.'; }
  void skip() {
    while (at_ < text_.size()) {
      if (text_.substr(at_, 2) == "//") {
        until('\n');
      } else if (text_.substr(at_, 2) == "/*") {
        at_ = std::min(text_.find("*/", at_), text_.size() - 2) + 2;
      } else if (std::isspace(text_[at_])) {
        ++at_;
      } else {
        return;
      }
    }
  }

  Word text_;
  std::size_t at_ = 0;
};

}  // namespace ptxsim
