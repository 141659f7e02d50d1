#include "tools/notation.hpp"

#include <algorithm>

#include "host/error.hpp"
#include "host/spelling.hpp"

namespace weightscape {
namespace {

// As a shell would need it, and on one line.
std::string quoted(const std::string& word) {
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._-/=,").contains(letter);
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string result = "'";
  for (const char letter : word) {
    if (letter == '\'') result += "'\\'";
    result += std::iscntrl(static_cast<unsigned char>(letter)) != 0 ? ' ' : letter;
  }
  return result + "'";
}

}  // namespace

void append_list(Names& names, const std::string& written) {
  for (const std::string& name : split(written, ',')) names.emplace_back(trimmed(name));
}

// A bare number is seconds. Slurm reads 1:30 as minutes and seconds, and people as hours and minutes.
double parse_duration(std::string_view option, const std::string& written) {
  const auto fail = [&] {
    refuse("{}: write seconds, or 90s, 45m, 2h, 1h30m, 1d, or [D-]HH:MM:SS.", spelt::option(option, written));
  };
  std::string rest = written;
  if (std::ranges::count(rest, ':') == 2) {
    std::ranges::replace(rest, '-', 'd');
    rest[rest.find(':')] = 'h';
    rest[rest.find(':')] = 'm';
    rest += 's';
  } else if (parse_number(rest)) {
    rest += 's';
  }
  double seconds = 0;
  while (!rest.empty()) {
    const std::size_t end = rest.find_first_of("smhd");
    const double amount = parse_number(rest.substr(0, end)).value_or(-1);
    if (end == std::string::npos || !(amount >= 0)) fail();
    seconds += amount * std::map<char, double>{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}.at(rest[end]);
    rest.erase(0, end + 1);
  }
  if (!(seconds > 0 && seconds < 1e9)) fail();
  return seconds;
}

api::Goal parse_goal(const std::string& written) {
  if (written != "capacity" && written != "box")
    refuse("{}: choose capacity or box.", spelt::option("goal", written));
  return written == "box" ? api::Goal::box : api::Goal::capacity;
}

double parse_pick(const std::string& name, const std::string& written) {
  const std::string word = lower_case(trimmed(written));
  if (name == "direction" && (word == "up" || word == "down")) return word == "up" ? 1 : -1;
  const std::optional<double> number = parse_number(word);
  if (!number)
    refuse("{}: it must be a number, or up or down for a direction.", spelt::entry("at", name, written));
  return *number;
}

std::string design_command_line(const std::string& study, const api::Options& common,
                                const api::DesignOptions& options, int rounds) {
  const api::DesignOptions defaults;
  std::string command = text("weightscape design {} -o {}", quoted(study), quoted(common.output));
  for (const std::string& setting : common.set) command += " --set " + quoted(setting);
  for (const auto& [name, count] :
       {std::pair("neurons", options.neurons), {"inputs", options.inputs}, {"weights", options.weights}}) {
    if (count > 0) command += text(" --{} {}", name, count);
  }
  if (options.activations != defaults.activations)
    command += " --activations " + quoted(joined(options.activations, ","));
  if (options.max_weight != defaults.max_weight) command += text(" --max-weight {}", options.max_weight);
  if (options.goal == api::Goal::box) command += " --goal box";
  return text("{}{} --rounds {}", command, options.from_scratch ? " --from-scratch" : "", rounds);
}

}  // namespace weightscape
