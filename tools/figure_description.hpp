#pragma once

// The figures are drawn in Python, which slices a result's arrays and is told here what they mean.
// tools/python/weightscape/plot/description.py is the other end.

#include "host/file/layout.hpp"

namespace weightscape {

// As JSON, from the root attributes of a file or a Dataset. Refuses a shard, a later format, and anything
// that is not a result. It looks at no dataset, since a user may have selected or averaged some.
std::string figure_description(Attributes attributes, const std::string& name);

}  // namespace weightscape
