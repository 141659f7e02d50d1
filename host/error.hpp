#pragma once

#include <stdexcept>

#include "host/text.hpp"

namespace weightscape {

// The user's files or options are at fault. It is thrown before anything is computed or written.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job was asked to stop. What it has saved can be resumed.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> pattern, Values&&... values) {
  throw InputError(text(pattern, std::forward<Values>(values)...));
}

}  // namespace weightscape
