#pragma once

#include "host/device/devices.hpp"
#include "host/study/study.hpp"

namespace weightscape {

// The study of part of a map, which gives the same bits as the map does there. Each pick is NAME=VALUE, or a
// list of them: an axis at its nearest value, or the number of a `point`, `sample` or `start`, or a
// `direction`.
Study pick(Study study, const Names& picks, const DeviceRequest& request, Control& control);

}  // namespace weightscape
