#pragma once

#include <weightscape/data.hpp>

#include "host/file/result.hpp"

namespace weightscape {

// What a result says in brief, and how complete it is. `file` is its path, if it has one.
api::Summary summarise(const Result& result, const std::string& file);

// The values of a spectrum, a capacity or a storage set, which are small enough to be read without a file.
// Empty for any other result.
api::Summary summarise(const Contents& contents);

}  // namespace weightscape
