#pragma once

#include <atomic>
#include <mutex>

#include "host/engine/control.hpp"
#include "host/file/result.hpp"
#include "host/map/survey.hpp"

namespace weightscape {

// A result from which a map takes over the cells that it would compute with the same bits: those with the
// same settings and exactly the same parameters. Threads may share it.
class EarlierMap {
 public:
  explicit EarlierMap(Result result);

  // Whether it can give this survey's cells all the layout's fields. If not, a note says why.
  [[nodiscard]] bool serves(const Survey& survey, const Layout& layout, const Control& control) const;
  // The layout's fields for these items of the survey. `source` computes those that it lacks.
  Tile complete(const Survey& survey, const Layout& layout, const std::vector<std::int64_t>& items,
                const std::function<Tile(const std::vector<std::int64_t>& items)>& source);
  // Items so far.
  [[nodiscard]] std::int64_t reused() const { return reused_; }

 private:
  [[nodiscard]] std::string why_useless(const Survey& survey, const Layout& layout) const;
  void note_near_misses(const Survey& survey, const Control& control) const;
  // Each is -1 if there is none.
  [[nodiscard]] std::int64_t place_of(std::size_t axis, double value) const;
  [[nodiscard]] std::int64_t cell_at(std::span<const double> point) const;

  Result result_;
  Survey survey_;
  std::vector<std::map<double, std::int64_t>> places_;  // of each axis's values, if it lists them
  std::map<std::vector<double>, std::int64_t> points_;  // if its cells are no grid
  std::mutex reading_;
  std::atomic<std::int64_t> reused_ = 0;
};

}  // namespace weightscape
