// What PTXSIM_COUNTS reports.

#include <algorithm>
#include <bit>
#include <fstream>
#include <set>

#include "tests/ptxsim/machine.hpp"

namespace ptxsim {

void Machine::count(Cost cost, Lanes lanes) {
  ++program_.counts.warps[static_cast<int>(cost)];
  program_.counts.lanes[static_cast<int>(cost)] += std::popcount(lanes);
}

void Machine::count_access(const Op& op, const Lanes (&in_space)[6], const u64 (&places)[warp_size],
                           int bytes) {
  Counts& counts = program_.counts;
  if (op.space == Space::param || op.space == Space::constant)
    return count(Cost::param, in_space[1] | in_space[4] | in_space[5]);
  for (const auto& [space, load] : {std::pair{Space::global, Cost::global_load},
                                    {Space::shared, Cost::shared_load},
                                    {Space::local, Cost::local_load},
                                    {Space::param, Cost::param}}) {
    const Lanes lanes = in_space[static_cast<int>(space)];
    if (lanes == 0) continue;
    count(op.kind == Kind::atomic ? Cost::atomic
                                  : static_cast<Cost>(static_cast<int>(load) + (op.kind == Kind::store)),
          lanes);
    if (space != Space::global && space != Space::shared) continue;
    u64 distinct[warp_size];
    u64* end = distinct;
    each_lane(lanes, [&](int l) { *end++ = places[l]; });
    std::sort(distinct, end);
    end = std::unique(distinct, end);
    if (space == Space::global) {
      for (const u64* place = distinct; place != end; ++place)
        counts.sectors += place == distinct || place[0] / 32 != place[-1] / 32;
      counts.least_sectors += ((end - distinct) * bytes + 31) / 32;
      continue;
    }
    int in_bank[32] = {};
    for (const u64* place = distinct; place != end; ++place) {
      if (place != distinct && place[0] / 4 == place[-1] / 4) continue;
      for (int i = 0; i < bytes; i += 4) ++in_bank[(*place + i) / 4 % 32];
    }
    counts.wavefronts += *std::ranges::max_element(in_bank);
    counts.least_wavefronts += ((end - distinct) * bytes + 127) / 128;
  }
}

void report_counts(const Program& program) {
  const char* path = std::getenv("PTXSIM_COUNTS");
  const Counts& counts = program.counts;
  if (path == nullptr || counts.launches == 0) return;
  std::ofstream out(path, std::ios::app);
  out << "{\"kernel\": \"" << program.name << "\", \"launches\": " << counts.launches
      << ", \"threads\": " << counts.threads << ", \"registers\": " << program.machine_registers
      << ", \"shared_bytes\": " << counts.most_shared << ", \"sectors\": " << counts.sectors
      << ", \"least_sectors\": " << counts.least_sectors << ", \"wavefronts\": " << counts.wavefronts
      << ", \"least_wavefronts\": " << counts.least_wavefronts;
  for (const auto& [name, values] : {std::pair{"by_warps", &counts.warps}, {"by_threads", &counts.lanes}}) {
    out << ", \"" << name << "\": {";
    for (std::size_t i = 0; i < cost_names.size(); ++i)
      out << (i == 0 ? "\"" : ", \"") << cost_names[i] << "\": " << (*values)[i];
    out << '}';
  }
  std::map<std::pair<int, int>, u64> lines;
  for (const Op& op : program.code) {
    std::set<std::pair<int, int>> callers;
    for (int p = op.place; p >= 0 && op.issued > 0; p = program.places[p].parent)
      callers.emplace(program.places[p].file, program.places[p].line);
    for (const auto& line : callers) lines[line] += op.issued;
  }
  out << ", \"by_lines\": {";
  for (const auto& [line, issued] : lines)
    out << (line == lines.begin()->first ? "\"" : ", \"") << program.module->files.at(line.first) << ':'
        << line.second << "\": " << issued;
  out << "}}\n";
}

}  // namespace ptxsim
