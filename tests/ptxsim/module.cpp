// Finds the functions and variables of a PTX text.

#include "tests/ptxsim/declaration.hpp"
#include "tests/ptxsim/memory.hpp"

namespace ptxsim {

Module::Module(std::shared_ptr<const std::string> source, int device, std::size_t shared_start)
    : ptx(std::move(source)), device(device), shared_start(shared_start) {
  for (Lexer in(*ptx); !in.done();) {
    const char* start = in.here();
    Word word = in.next();
    if (word == ".version" || word == ".address_size" || word == ".target" || word == ".file") {
      if (word == ".target") target = static_cast<int>(std::strtol(in.next().data() + 3, nullptr, 10));
      if (word == ".file") {
        const int number = static_cast<int>(in.number());
        const Word path = in.next();
        files[number] = path.substr(1, path.size() - 2);
      }
      in.until('\n');
      continue;
    }
    while (word == ".visible" || word == ".weak" || word == ".extern") word = in.next();
    if (word == ".entry" || word == ".func" || word == ".section") {
      const bool is_function = word != ".section";
      if (in.take("(")) in.until(')'), in.next();
      const Word name = in.next();
      while (word != "{" && word != ";") word = in.next();
      if (word == "{") in.skip_block();
      if (word == "{" && is_function) functions[name] = Word(start, in.here());
    } else {
      in.until(';');
      in.next();
      const Word declaration(start, in.here());
      Lexer declared(declaration);
      variables[read_declaration(declared).name].declaration = declaration;
    }
  }
}

Module::Variable* Module::global(Word name) {
  const auto found = variables.find(name);
  if (found == variables.end()) return nullptr;
  Variable& variable = found->second;
  if (variable.address != 0) return &variable;
  Lexer in(variable.declaration);
  const Declaration declaration = read_declaration(in);
  std::vector<std::byte> values;
  for (bool more = in.take("="); more; more = in.take(",")) {
    in.take("{");
    const u64 value = in.number();
    values.insert(values.end(), reinterpret_cast<const std::byte*>(&value),
                  reinterpret_cast<const std::byte*>(&value) + declaration.element);
  }
  values.resize(variable.bytes = std::max(declaration.bytes, values.size()));
  variable.address = allocate(values.size(), device);
  std::ranges::copy(values, allocation_near(variable.address)->data);
  return &variable;
}

std::string Program::where(const Op& op) const {
  std::string result = text("`", op.source.substr(0, 120), "`");
  for (int p = op.place; p >= 0; p = places[p].parent)
    result += text("\n      ", module->files.at(places[p].file), ":", places[p].line);
  return result;
}

}  // namespace ptxsim
