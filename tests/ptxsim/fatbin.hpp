#pragma once

#include "tests/ptxsim/program.hpp"

namespace ptxsim {

// What a card would take from a fat binary, or from PTX text.
struct Image {
  std::shared_ptr<const std::string> ptx;  // null if none is old enough for the card
  std::map<std::string, int> registers;    // of each kernel, if there is machine code for the card
};

Image read_image(const void* data, int capability);

}  // namespace ptxsim
