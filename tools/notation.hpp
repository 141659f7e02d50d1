#pragma once

// Options as text, in the forms that the command line and Python share.

#include <weightscape/options.hpp>

#include "host/text.hpp"

namespace weightscape {

// An option that is a count runs from 1 to this.
inline constexpr int largest_count = 1 << 30;

// From NAME,NAME,...
void append_list(Names& names, const std::string& written);

// In seconds. `option` is for a refusal.
double parse_duration(std::string_view option, const std::string& written);

api::Goal parse_goal(const std::string& written);

// A number, or `up` or `down` for the direction.
double parse_pick(const std::string& name, const std::string& written);

// The command that repeats a search of so many rounds.
std::string design_command_line(const std::string& study, const api::Options& common,
                                const api::DesignOptions& options, int rounds);

}  // namespace weightscape
