#include "host/spectrum/columns.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/spectrum/summary.hpp"

namespace weightscape {
namespace {

// `blocks` is 0 unless the growth is kept.
SpectrumColumns make_columns(const SpectrumRequest& request, std::int64_t cells, std::int64_t blocks) {
  const std::size_t values = cells * request.reported;
  return {request.reported, std::vector(values, -HUGE_VAL), std::vector<double>(values),
          std::vector<std::int16_t>(request.reported == 0 ? 0 : cells),
          std::vector(values * blocks, -HUGE_VAL)};
}

// Keeps a cell's largest exponents among those that it has and those of another block.
void take_largest(SpectrumColumns& into, const SpectrumColumns& from, std::int64_t cell) {
  const std::int64_t first = cell * into.width;
  const std::int64_t last = first + into.width - 1;
  for (std::int64_t k = cell * from.width;
       k < (cell + 1) * from.width && from.exponents[k] > into.exponents[last]; ++k)
    insert_exponent(&into.exponents[first], &into.errors[first], into.width - 1, from.exponents[k],
                    from.errors[k]);
}

// The same for the growth in each block of the run, by its total.
void take_largest_growth(SpectrumColumns& into, const std::vector<const SpectrumColumns*>& parts,
                         std::int64_t cell, std::int64_t blocks) {
  std::vector<std::pair<double, const double*>> rows;
  for (const SpectrumColumns* part : parts) {
    for (int k = 0; k < part->width; ++k) {
      const double* row = &part->growth[(cell * part->width + k) * blocks];
      const double total = std::reduce(row, row + blocks);
      rows.emplace_back(std::isnan(total) ? -HUGE_VAL : total, row);
    }
  }
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.first; });
  for (int k = 0; k < into.width && k < std::ssize(rows); ++k)
    std::copy_n(rows[k].second, blocks, &into.growth[(cell * into.width + k) * blocks]);
}

// A cycle counts only if every block contracts towards it.
void unite_verdicts(Spectra& into, const std::vector<Spectra>& parts, std::int64_t cell) {
  unsigned in_any = 0;
  unsigned in_all = ~0U;
  for (const Spectra& part : parts) {
    if (into.status[cell] != Status::diverged && part.status[cell] != Status::ok)
      into.status[cell] = part.status[cell];
    in_any |= part.doubts[cell];
    if (part.whole.width == 0) continue;
    in_all &= part.doubts[cell];
    if (part.period[cell] == 0) into.period[cell] = 0;
  }
  into.doubts[cell] = static_cast<std::uint8_t>(in_any & (in_all | ~Doubt::settled_late));
}

}  // namespace

Spectra::Spectra(const SpectrumLaunch& launch, std::int64_t cells, bool keeps_growth)
    : whole(make_columns(launch.whole, cells, keeps_growth ? launch.schedule.blocks : 0)),
      conditional(make_columns(launch.conditional, cells, keeps_growth ? launch.schedule.blocks : 0)) {
  each_field([&](FieldInfo field,
                 auto& array) { array.resize(cells * (field.per_variable ? launch.model.size : 1)); },
             *this);
}

void Spectra::replace(const std::vector<std::int64_t>& cells, const Spectra& rows) {
  assert(cells.size() == rows.status.size() && whole.width == rows.whole.width);
  const auto copy = [&](auto& to, const auto& from) {
    const std::size_t width = to.size() / status.size();
    for (std::size_t row = 0; width > 0 && row < cells.size(); ++row)
      std::copy_n(&from[row * width], width, &to[cells[row] * width]);
  };
  for (const auto part : {&Spectra::whole, &Spectra::conditional}) {
    copy((this->*part).exponents, (rows.*part).exponents);
    copy((this->*part).errors, (rows.*part).errors);
    copy((this->*part).positive_count, (rows.*part).positive_count);
    copy((this->*part).growth, (rows.*part).growth);
  }
  each_field([&](FieldInfo /*field*/, auto& to, const auto& from) { copy(to, from); }, *this, rows);
}

Spectra unite(SpectrumLaunch launch, const std::vector<Spectra>& parts, bool keeps_growth) {
  const std::int64_t cells = std::ssize(parts[0].status);
  Spectra all(launch, cells, keeps_growth);
  all.last_state = parts[0].last_state;
  static_cast<ObserverFields<HostArray>&>(all) = parts[0];
  for (const auto spectrum : {&Spectra::whole, &Spectra::conditional}) {
    std::vector<const SpectrumColumns*> columns;
    for (const Spectra& part : parts) columns.push_back(&(part.*spectrum));
    for (std::int64_t cell = 0; cell < cells; ++cell) {
      for (const SpectrumColumns* part : columns) take_largest(all.*spectrum, *part, cell);
      if (keeps_growth) take_largest_growth(all.*spectrum, columns, cell, launch.schedule.blocks);
    }
  }
  all.attach(launch, [](auto& array) { return array.data(); });
  const Resolution resolution(static_cast<double>(launch.schedule.steps), launch.model.size,
                              launch.model.single);
  for (std::int64_t cell = 0; cell < cells; ++cell) {
    unite_verdicts(all, parts, cell);
    conclude_cell(launch, cell, resolution);
  }
  return all;
}

std::string_view name_of(Status status) {
  if (status == Status::ok) return "ok";
  if (status == Status::diverged) return "diverged";
  if (status == Status::skipped) return "skipped";
  if (status == Status::stiff) return "stiff";
  return status == Status::collapsed ? "collapsed" : "pending";
}

std::string_view name_of(Regime regime) {
  if (regime == Regime::stable) return "stable";
  if (regime == Regime::marginal) return "marginal";
  return regime == Regime::chaotic ? "chaotic" : "missing";
}

}  // namespace weightscape
