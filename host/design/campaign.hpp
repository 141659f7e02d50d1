#pragma once

#include "host/design/guide.hpp"

namespace weightscape {

inline constexpr int population = 16;  // of each lineage

// One round of the search, which depends only on its arguments. It screens random structures, adds the given
// ones and their mutants, evolves them all side by side, and keeps ever fewer for ever longer. It returns the
// last few. `tick` is called between generations, and may throw.
std::vector<Structure> run_campaign(const Guide& guide, const DesignSpace& space,
                                    const std::vector<Structure>& elites, Engine& random,
                                    const std::function<void()>& tick);

}  // namespace weightscape
