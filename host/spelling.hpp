#pragma once

// Messages name options and jobs as their reader would write them: --min-share, min_share or .min_share.

#include "host/text.hpp"

namespace weightscape {

// Patterns for `text`. The defaults are C++'s.
struct Spelling {
  char between_words = '_';
  const char* option = ".{0}";
  const char* with_value = ".{0} = {1}";
  const char* with_entry = ".{0} = {{{1}={2}}}";
  const char* enabled = ".{0} = true";
  const char* job = "{0}()";
  const char* held_result = "the result";  // one that is in memory, and so has no file's name
};

// A client chooses its own once, before its first job.
void use_spelling(const Spelling& chosen);

// Names are given as C++ has them.
namespace spelt {

std::string option(std::string_view name);
std::string option(std::string_view name, const std::string& value);
std::string option(std::string_view name, double value);
// One entry of `set` or `at`.
std::string entry(std::string_view name, std::string_view key, const std::string& value);
std::string entry(std::string_view name, std::string_view key, double value);
std::string enabled(std::string_view name);
std::string job(std::string_view name);
std::string held_result();

}  // namespace spelt
}  // namespace weightscape
