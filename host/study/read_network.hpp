#pragma once

// The tables [network] and [input].

#include "host/study/arrays.hpp"

namespace weightscape {

NetworkSpec read_network(const Entry& root, AffineReader& reader);
// For a study that has its network and its run.
InputSpec read_input(const Entry& table, const Study& study, AffineReader& reader);

}  // namespace weightscape
