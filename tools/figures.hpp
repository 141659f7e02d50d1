#pragma once

#include "tools/command.hpp"

namespace weightscape {

// These hand the process over to Python, so only the program has them.
Command plot_command(Session& session);
Command explore_command(Session& session);

}  // namespace weightscape
