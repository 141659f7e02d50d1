#pragma once

#include <weightscape/data.hpp>

namespace weightscape {

// What a command prints, for people or as JSON. An empty one prints nothing.
struct Report {
  api::Summary summary = {};
  std::string plain = {};  // text that stands in for the table, for people
  int exit_status = 0;

  [[nodiscard]] std::string as_text() const;
  [[nodiscard]] std::string as_json() const;
};

}  // namespace weightscape
