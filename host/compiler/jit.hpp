#pragma once

#include <array>
#include <string>

namespace weightscape {

// Whether the compiler is installed with this program.
bool has_compiler();

// The addresses of two functions of a module of LLVM IR, which last as long as the process. Equal modules are
// compiled once. Nothing is written to the disk.
std::array<void*, 2> compile(const std::string& ir, const std::array<const char*, 2>& names);

}  // namespace weightscape
