#pragma once

// Types and variables, as PTX declares them.

#include "tests/ptxsim/lexer.hpp"

namespace ptxsim {

struct Declaration {
  Word name;
  Space space = Space::generic;
  bool external = false;
  std::size_t element = 0, bytes = 0, alignment = 0;
};

// Its family is 0 if the word is no type.
Type type_named(Word word);
Declaration read_declaration(Lexer& in);
// A list in brackets, if there is one.
std::vector<Declaration> read_parameters(Lexer& in);
// Finds it an aligned place after the bytes used so far.
std::size_t carve(std::size_t& used, const Declaration& declaration);

}  // namespace ptxsim
