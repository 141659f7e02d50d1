#pragma once

#include <weightscape/options.hpp>

#include "host/device/devices.hpp"
#include "host/study/study.hpp"

namespace weightscape {

// The study of part of a map, which gives the same bits as the map does there.
Study pick(Study study, const api::Picks& picks, const DeviceRequest& request, Control& control);

}  // namespace weightscape
