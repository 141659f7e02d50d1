#pragma once

// A job's input, wherever it lies.

#include <weightscape/data.hpp>

#include "host/file/result.hpp"

namespace weightscape {

bool is_result(const api::Source& source);

// Both refuse a study. A result in memory must outlive what they return.
std::shared_ptr<const Datasets> open_datasets(const api::Source& source);
inline Result open_result(const api::Source& source) { return Result(open_datasets(source)); }

// The study itself, or the one that a result holds.
Study load_study(const api::Source& source, const Names& settings);

}  // namespace weightscape
