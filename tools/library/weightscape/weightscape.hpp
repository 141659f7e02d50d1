#pragma once

// weightscape as a C++20 library, with a function for each job. docs/library.md has an example.
//
// Without `Options::output` a result is returned in memory, and no file is written. With one it is written
// there, and the same call resumes it. A failure that is neither an InputError nor Stopped is a
// std::exception.

#include <weightscape/data.hpp>
#include <weightscape/options.hpp>

#pragma GCC visibility push(default)

namespace weightscape::api {

// The study, a file or an option is at fault. Nothing has been written.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The job was asked to stop, or met its time limit. If it has an output, the same call resumes it.
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The spectra of one network: at the study's parameters, or at a point of its map.
Result spectrum(const Source& study, const Options& options = {}, const SpectrumOptions& own = {});
// The spectra of every cell of the study's axes.
Result map(const Source& study, const Options& options = {}, const MapOptions& own = {});
// The same, with each cell's states after its transient.
Result orbit(const Source& study, const Options& options = {}, const MapOptions& own = {});
// A study or part of its map, as TOML with its defaults and tables written in.
Toml study(const Source& source, const Options& options = {}, const Picks& at = {});

// The cells of a map that can store a pattern, and the largest box of them.
Result storage_set(const Source& map, const Options& options = {}, const StorageSetOptions& own = {});
// A bank with a unit for each prototype, or else for the study's memory.lattice. A bank is added to.
Result store(const Source& study_or_bank, const Patterns& prototypes = {}, const Options& options = {},
             const StoreOptions& own = {});
// Presents each pattern to a bank.
Result recall(const Source& bank, const Patterns& patterns, const Options& options = {},
              const RecallOptions& own = {});
// Clusters the patterns, in their order, into a bank.
Result learn(const Source& study_or_bank, const Patterns& patterns, const Options& options = {},
             const LearnOptions& own = {});
// How many patterns the structure holds, along its axes that are not inputs.
Result capacity(const Source& study, const Options& options = {}, const BatchOptions& own = {});
// Searches for a structure that holds more. The result stands for the new study, and its summary has the
// measured capacity. An output is a study file.
Result design(const Source& study, const Options& options = {}, const DesignOptions& own = {});

// Joins all the shards of one job. It needs an output.
Result merge(const std::vector<Source>& parts, const Options& options, const MergeOptions& own = {});
// Writes a finished result compressed, with all its datasets or these. This also saves one that is in memory.
Result repack(const Source& result, const Options& options, const std::vector<std::string>& datasets = {});
// What a result holds, and how complete it is.
Summary info(const Source& result);
// The attributes and arrays of a result file.
Result read(const std::filesystem::path& path);

// What can compute here, each with a self-check.
Summary devices();
std::string version();

}  // namespace weightscape::api

#pragma GCC visibility pop
