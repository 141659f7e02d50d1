#include "tests/ptxsim/declaration.hpp"

namespace ptxsim {

Type type_named(Word word) {
  if (word == "pred") return {'p', 1};
  if (word.size() < 2 || std::strchr("busf", word[0]) == nullptr || word == "f16") return {};
  for (const auto& [bits, bytes] : {std::pair<Word, std::uint8_t>{"8", 1}, {"16", 2}, {"32", 4}, {"64", 8}}) {
    if (word.substr(1) == bits) return {word[0], bytes};
  }
  return {};
}

Declaration read_declaration(Lexer& in) {
  Declaration made;
  bool pointee = false;
  for (made.name = in.next(); made.name[0] == '.'; made.name = in.next()) {
    const Word word = made.name.substr(1);
    if (word.starts_with("ptr")) pointee = true;
    if (word.ends_with("align")) {
      const u64 alignment = in.number();
      if (!pointee) made.alignment = alignment;
    } else if (const Type type = type_named(word); type.family != 0) {
      made.element = made.bytes = type.bytes;
    } else if (word == "extern") {
      made.external = true;
    } else if (word == "shared" || word == "local" || word == "param" || word == "global" ||
               word == "const") {
      if (!pointee)
        made.space = word == "shared"  ? Space::shared
                     : word == "local" ? Space::local
                     : word == "param" ? Space::param
                                       : Space::global;
    } else if (!pointee && word != "visible" && word != "weak") {
      unsupported(made.name);
    }
  }
  for (; in.take("["); in.expect("]")) made.bytes *= in.peek() == "]" ? 0 : in.number();
  if (made.alignment == 0) made.alignment = made.element;
  return made;
}

std::size_t carve(std::size_t& used, const Declaration& declaration) {
  const std::size_t offset =
      (used + declaration.alignment - 1) / declaration.alignment * declaration.alignment;
  used = offset + declaration.bytes;
  return offset;
}

std::vector<Declaration> read_parameters(Lexer& in) {
  std::vector<Declaration> all;
  if (!in.take("(")) return all;
  while (!in.take(")")) {
    all.push_back(read_declaration(in));
    in.take(",");
  }
  return all;
}

}  // namespace ptxsim
