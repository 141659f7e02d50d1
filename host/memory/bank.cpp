#include "host/memory/bank.hpp"

#include <algorithm>
#include <cmath>

#include "host/spelling.hpp"

namespace weightscape {
namespace {

// Decimal text may land a rounding error outside.
bool is_outside(double value, double low, double high) {
  const double slack = 1e-12 * std::max(std::abs(low), std::abs(high));
  return value < low - slack || value > high + slack;
}

template <class T>
void append(std::vector<T>& to, std::vector<T> more) {
  if (to.empty()) {
    to = std::move(more);
  } else {
    to.insert(to.end(), more.begin(), more.end());
  }
}

}  // namespace

void Bank::fit_scale(const PointSet& data) {
  if (!scale.low.empty() || data.count == 0) return;
  Scale found{std::vector(data.width(), HUGE_VAL), std::vector(data.width(), -HUGE_VAL)};
  for (std::size_t e = 0, width = data.width(); e < data.values.size(); ++e) {
    found.low[e % width] = std::min(found.low[e % width], data.values[e]);
    found.high[e % width] = std::max(found.high[e % width], data.values[e]);
  }
  set_scale(std::move(found));
}

void Bank::set_scale(Scale given) {
  if (size() > 0 && given != scale) {
    refuse(
        "{}: the bank's units were stored without it, and patterns cannot be read in two ways. Start a new "
        "bank.",
        spelt::option(scale.low.empty() ? "scale" : "bounds"));
  }
  scale = std::move(given);
}

void Scale::apply(PointSet& data, const MemorySpec& box) const {
  for (std::size_t e = 0; e < data.values.size() && !low.empty(); ++e) {
    const std::size_t i = e % low.size();
    const double offset = data.values[e] - low[i];
    // A column that never varied sits in the middle, and any other value of it lies outside.
    const double share =
        high[i] > low[i] ? offset / (high[i] - low[i]) : 0.5 + (offset == 0 ? 0 : std::copysign(1, offset));
    data.values[e] = std::lerp(box.low[i], box.high[i], share);
  }
}

bool is_outside(std::span<const double> point, const MemorySpec& box) {
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (is_outside(point[i], box.low[i], box.high[i])) return true;
  }
  return false;
}

std::string Bank::digest() const {
  return Digest()
      .add(units.prototypes.values)
      .add(units.tolerances)
      .add(labels.names)
      .add(scale.low)
      .add(scale.high)
      .hex();
}

Attributes Bank::identity() const {
  Attributes attributes = result_attributes("bank", study);
  if (!columns.empty()) attributes["given_columns"] = Digest().add(columns).hex();
  return attributes;
}

std::string Bank::column_name(std::size_t input) const {
  return columns.empty() ? box().inputs[input] : columns[input];
}

void Bank::require_inside(const Patterns& prototypes) const {
  const MemorySpec memory = box();
  for (std::size_t e = 0; e < prototypes.points.values.size(); ++e) {
    const std::size_t i = e % memory.inputs.size();
    if (!is_outside(prototypes.points.values[e], memory.low[i], memory.high[i])) continue;
    const std::string place = prototypes.place(static_cast<std::int64_t>(e / memory.inputs.size()));
    if (!scale.low.empty()) {
      refuse(
          "{}: {} is outside the range that the bank scales, {} to {}. Store all the prototypes together in "
          "a new bank, with {}.",
          place, column_name(i), scale.low[i], scale.high[i], spelt::enabled("scale"));
    }
    refuse("{}: {} = {} is outside the storage box, {} to {}. {}", place, column_name(i),
           prototypes.points.values[e], memory.low[i], memory.high[i],
           size() > 0 ? text("A bank keeps its box, so start a new one from all the data, with {}.",
                             spelt::enabled("scale"))
                      : text("Add {} to map the data on to the box, or change memory.low and memory.high in "
                             "the study.",
                             spelt::enabled("scale")));
  }
}

void Bank::add(Patterns prototypes) {
  const MemorySpec memory = box();
  const std::int64_t count = prototypes.points.count;
  if (size() + count > most_units) refuse("{}: a bank has at most {} units.", prototypes.source, most_units);
  scale.apply(prototypes.points, memory);
  require_inside(prototypes);
  labels.append(size(), std::move(prototypes.labels), count);
  prototypes.tolerances.resize(count, memory.tolerance.value_or(NAN));
  append(units.tolerances, std::move(prototypes.tolerances));
  append(units.prototypes.values, std::move(prototypes.points.values));
  units.prototypes.count += count;
  if (!experience.empty()) experience.resize(size(), 1);
}

Bank read_bank(const Result& result, Study study) {
  Bank bank{std::move(study)};
  const MemorySpec& memory = require_memory(bank.study, true);
  const Datasets& data = result.data();
  const MemorySpec stored = require_memory(result.study(), true);
  if (stored.inputs != memory.inputs || stored.low != memory.low || stored.high != memory.high) {
    refuse("{}: a bank's inputs and box cannot be changed with {}. Store its prototypes again.",
           result.name(), spelt::option("set"));
  }
  bank.units.tolerances = data.read<double>("tolerance");
  bank.units.prototypes = {std::ssize(bank.units.tolerances), data.read<double>("prototypes")};
  if (data.has("label"))
    bank.labels = {data.read<std::string>("label"), data.info("label").type != Type::text};
  if (data.has("column")) bank.columns = data.read<std::string>("column");
  if (data.has("experience")) bank.experience = data.read<double>("experience");
  if (data.has("data_low")) bank.scale = {data.read<double>("data_low"), data.read<double>("data_high")};
  const std::size_t inputs = bank.box().inputs.size();
  const bool sound =
      bank.units.prototypes.values.size() == bank.size() * inputs &&
      (bank.labels.empty() || std::ssize(bank.labels.names) == bank.size()) &&
      (bank.columns.empty() || bank.columns.size() == inputs) &&
      (bank.experience.empty() || std::ssize(bank.experience) == bank.size()) &&
      (bank.scale.low.empty() || (bank.scale.low.size() == inputs && bank.scale.high.size() == inputs));
  if (!sound) refuse("{}: it is damaged: its datasets differ in size.", result.name());
  if (const std::string written = result.layout().text_attribute("digest"); written != bank.digest()) {
    refuse(
        "{}: its units are not those that were stored, so it is damaged, was edited, or is part of a bank. "
        "To use them all "
        "the same, write its study out, and store its dataset `prototypes` with that.",
        result.name());
  }
  return bank;
}

Layout bank_layout(Bank bank) {
  Layout layout;
  layout.attributes = result_attributes("bank", bank.study);
  layout.attributes["digest"] = bank.digest();
  layout.dimensions = {counting_dimension("unit", bank.size()), named_dimension("input", bank.box().inputs)};
  layout.constants.push_back({"prototypes",
                              {"unit", "input"},
                              "prototype, as the unit's weights hold it",
                              std::move(bank.units.prototypes.values)});
  layout.constants.push_back({"tolerance", {"unit"}, "tolerance", std::move(bank.units.tolerances)});
  if (!bank.labels.empty()) layout.constants.push_back({"label", {"unit"}, "label", bank.labels.column()});
  if (!bank.columns.empty())
    layout.constants.push_back({"column", {"input"}, "the data's name for the input", bank.columns});
  if (!bank.experience.empty())
    layout.constants.push_back(
        {"experience", {"unit"}, "presentations that the unit has learnt from", std::move(bank.experience)});
  if (!bank.scale.low.empty()) {
    layout.constants.push_back(
        {"data_low", {"input"}, "the datum that is mapped to memory.low", bank.scale.low});
    layout.constants.push_back(
        {"data_high", {"input"}, "the datum that is mapped to memory.high", bank.scale.high});
  }
  return layout;
}

Units units_of(PointSet prototypes, const MemorySpec& memory) {
  const std::int64_t count = prototypes.count;
  return {std::move(prototypes), std::vector(count, memory.tolerance.value_or(NAN)), {}};
}

}  // namespace weightscape
