#include <algorithm>
#include <cmath>

#include "host/calls/calls.hpp"
#include "host/memory/calibration.hpp"
#include "host/memory/lattice.hpp"
#include "host/memory/learn.hpp"
#include "host/memory/recall.hpp"
#include "host/spelling.hpp"

namespace weightscape::calls {
namespace {

std::optional<Result> open_if_bank(const api::Source& source) {
  if (!is_result(source)) return std::nullopt;
  Result result = open_result(source);
  return result.kind() == "bank" ? std::optional(std::move(result)) : std::nullopt;
}

Bank bank_in(const Call& call, const Result& result) {
  Bank bank = read_bank(result, result.study(call.options().set));
  call.protect(bank.study.tables);
  return bank;
}

// A study gives an empty one. With `force`, the output may be the bank, which is then added to.
Bank bank_to_fill(const Call& call, const api::Source& study_or_bank, const api::Patterns& patterns) {
  call.protect({file_of(patterns)});
  if (const std::optional<Result> stored = open_if_bank(study_or_bank)) return bank_in(call, *stored);
  call.protect({study_or_bank.path});
  Bank bank{call.study(study_or_bank)};
  require_memory(bank.study, true);
  return bank;
}

// The bank takes the names of their columns, unless it has some. A new one that is to be scaled takes them
// all.
Patterns patterns_for(Bank& bank, const api::Patterns& given, const Names& columns, bool scales,
                      const Control& control) {
  const bool is_new = bank.size() == 0 && bank.scale.low.empty();
  const Names inputs = bank.box().inputs;
  Patterns found = read_patterns(given, {columns, bank.columns, inputs, scales && is_new}, control);
  if (bank.columns.empty()) bank.columns = found.columns;
  if (found.points.width() > inputs.size()) {
    control.note(text("{}: its {} columns are sent {} at a time. If some are not features, choose with {}",
                      found.source, found.points.width(), inputs.size(), spelt::option("columns")));
  }
  return found;
}

Patterns signals_for(const Bank& bank, const api::Patterns& given, const api::RecallOptions& options,
                     const Control& control) {
  if (options.noise_by_value)
    refuse("{}: recorded signals have their own noise.", spelt::enabled("noise_by_value"));
  Patterns found = read_patterns(given, {options.columns, {}, {"a sample"}, true}, control);
  const MemorySpec& memory = *bank.study.memory;
  const std::size_t parts = memory.parts_for(bank.box().inputs.size());
  if (const std::size_t wanted = parts * (memory.presentation + 1);
      found.points.count > 0 && found.points.width() != wanted) {
    refuse("{}: a signal has {} samples, but the bank needs {}: memory.presentation + 1{}.", found.place(0),
           found.points.width(), wanted, parts > 1 ? text(" for each of {} parts", parts) : "");
  }
  if (memory.filter && memory.snr_db == HUGE_VAL && memory.noise_std.value_or(0) == 0)
    control.note("the filters expect no noise; memory.snr_db or memory.noise_std tells them of any");
  return found;
}

void fill_with_lattice(Bank& bank, const api::StoreOptions& options) {
  const MemorySpec& memory = *bank.study.memory;
  if (bank.size() > 0)
    refuse("{}: there is nothing to add to the bank. Give it prototypes.", bank.study.origin);
  if (memory.lattice.empty())
    refuse("{}: there is nothing to store. Give prototypes, or a study with memory.lattice.",
           bank.study.origin);
  if (options.scale || !options.columns.empty())
    refuse("{} needs prototypes: a lattice already fills the box.",
           spelt::option(options.scale ? "scale" : "columns"));
  bank.units = units_of(LatticeBox(bank.study).points(memory.lattice), memory);
}

api::Result deliver_bank(const Call& call, std::optional<Layout> held) {
  return held ? call.deliver(Contents{*std::move(held), {}}) : call.deliver({});
}

}  // namespace

api::Result store(Call& call, const api::Source& study_or_bank, const api::Patterns& prototypes,
                  const api::StoreOptions& options) {
  JobOutput output(call.destination(), call.control);
  Bank bank = bank_to_fill(call, study_or_bank, prototypes);
  const Resonator resonator(bank.study);
  if (const auto* path = std::get_if<std::string>(&prototypes); path != nullptr && path->empty()) {
    fill_with_lattice(bank, options);
  } else {
    Patterns added = patterns_for(bank, prototypes, options.columns, options.scale, call.control);
    if (options.scale) bank.fit_scale(added.points);
    bank.add(std::move(added));
  }
  Layout identity;
  identity.attributes = bank.identity();
  identity.attributes["given_prototypes"] = bank.digest();
  const auto calibrated = [&] {
    const std::string device = calibrate_on(call.devices, resonator, bank.units, call.control);
    Layout layout = bank_layout(std::move(bank));
    layout.attributes["device"] = device;
    return layout;
  };
  return deliver_bank(call, output.complete_whole(identity, calibrated));
}

api::Result learn(Call& call, const api::Source& study_or_bank, const api::Patterns& patterns,
                  const api::LearnOptions& options) {
  require_at_least(1, "epochs", options.epochs);
  require_at_least(0, "max_units", options.max_units);
  JobOutput output(call.destination(), call.control);
  Bank bank = bank_to_fill(call, study_or_bank, patterns);
  Patterns heard =
      patterns_for(bank, patterns, options.columns, options.scale || !options.bounds.empty(), call.control);
  return deliver_bank(call, weightscape::learn(std::move(bank), std::move(heard), options, output,
                                               call.devices, call.control));
}

api::Result recall(Call& call, const api::Source& bank, const api::Patterns& patterns,
                   const api::RecallOptions& options) {
  call.protect({bank.path, file_of(patterns)});
  Bank stored = [&] {
    const Result result = open_result(bank);
    result.require_kind("bank", "store");
    return bank_in(call, result);
  }();
  if (stored.study.tolerance_given == Given::by_setting)
    std::ranges::fill(stored.units.tolerances, stored.study.memory->tolerance.value_or(NAN));
  Patterns presented = options.signals ? signals_for(stored, patterns, options, call.control)
                                       : patterns_for(stored, patterns, options.columns, false, call.control);
  calibrate_on(call.devices, Resonator(stored.study), stored.units, call.control);
  return call.run(recall_job(std::move(stored), std::move(presented), options), options.batch);
}

}  // namespace weightscape::calls
