#include "host/calls/calls.hpp"
#include "tools/library/weightscape/weightscape.hpp"
#include "tools/notation.hpp"

namespace weightscape {
namespace {

// Leaves the caller's HDF5 as it was, and throws only the public errors.
template <class Action>
auto for_caller(const Action& action) {
  const Hdf5ErrorHandlerGuard guard;
  try {
    return action();
  } catch (const InputError& error) {
    throw api::InputError(error.what());
  } catch (const Stopped& stop) {
    throw api::Stopped(stop.what());
  }
}

template <class Function, class... Arguments>
auto run(const Function& job, const api::Options& options, const Arguments&... arguments) {
  return for_caller([&] {
    Call call(options);
    return job(call, arguments...);
  });
}

}  // namespace

namespace api {

Result spectrum(const Source& study, const Options& options, const SpectrumOptions& own) {
  return run(calls::spectrum, options, study, own);
}

Result map(const Source& study, const Options& options, const MapOptions& own) {
  return run(calls::map, options, study, own);
}

Result orbit(const Source& study, const Options& options, const MapOptions& own) {
  return run(calls::orbit, options, study, own);
}

Toml study(const Source& source, const Options& options, const Picks& at) {
  return {run(calls::study, options, source, at)};
}

Result storage_set(const Source& map, const Options& options, const StorageSetOptions& own) {
  return run(calls::storage_set, options, map, own);
}

Result store(const Source& study_or_bank, const Patterns& prototypes, const Options& options,
             const StoreOptions& own) {
  return run(calls::store, options, study_or_bank, prototypes, own);
}

Result recall(const Source& bank, const Patterns& patterns, const Options& options,
              const RecallOptions& own) {
  return run(calls::recall, options, bank, patterns, own);
}

Result learn(const Source& study_or_bank, const Patterns& patterns, const Options& options,
             const LearnOptions& own) {
  return run(calls::learn, options, study_or_bank, patterns, own);
}

Result capacity(const Source& study, const Options& options, const BatchOptions& own) {
  return run(calls::capacity, options, study, own);
}

Result design(const Source& study, const Options& options, const DesignOptions& own) {
  return run(calls::design, options, study, own,
             [&](int rounds) { return design_command_line(study.path, options, own, rounds); });
}

Result merge(const std::vector<Source>& parts, const Options& options, const MergeOptions& own) {
  return run(calls::merge, options, parts, own);
}

Result repack(const Source& result, const Options& options, const Names& datasets) {
  return run(calls::repack, options, result, datasets);
}

Summary info(const Source& result) {
  return for_caller([&] { return calls::info(result); });
}

Result read(const std::filesystem::path& path) {
  return for_caller([&] { return calls::read(path); });
}

Summary devices() { return for_caller(calls::devices); }

std::string version() { return WEIGHTSCAPE_VERSION; }

}  // namespace api
}  // namespace weightscape
