#include "tests/ptxsim/declaration.hpp"

namespace ptxsim {

Mnemonic::Mnemonic(Word word) : name(word.substr(0, word.find('.'))) {
  for (std::size_t dot = name.size(); dot < word.size(); dot += modifiers.back().size() + 1)
    modifiers.push_back(word.substr(dot + 1, word.find('.', dot + 1) - dot - 1));
}

bool Mnemonic::take(Word modifier) { return std::erase(modifiers, modifier) > 0; }

int Mnemonic::take_one(std::initializer_list<Word> list) {
  const auto* found = std::ranges::find_if(list, [&](Word modifier) { return take(modifier); });
  return found == list.end() ? -1 : static_cast<int>(found - list.begin());
}

Type Mnemonic::take_type() {
  const auto found = std::ranges::find_if(modifiers, [](Word word) { return type_named(word).family != 0; });
  if (found == modifiers.end()) return {};
  const Type type = type_named(*found);
  modifiers.erase(found);
  return type;
}

}  // namespace ptxsim
