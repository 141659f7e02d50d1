#pragma once

// Results that the caller holds in memory.

#include <memory>
#include <weightscape/data.hpp>

#include "host/file/datasets.hpp"

namespace weightscape {

// The attributes and arrays that its file would have.
api::Result to_arrays(Contents contents);

// Reads them as that file. They must outlive it.
std::shared_ptr<const Datasets> open_arrays(const api::Result& held);

}  // namespace weightscape
