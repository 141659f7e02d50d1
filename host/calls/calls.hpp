#pragma once

// Each job from its inputs to its result. The command line, the C++ library and Python all call these.
// <weightscape/weightscape.hpp> describes them.

#include "host/calls/call.hpp"

namespace weightscape::calls {

api::Result spectrum(Call& call, const api::Source& study, const api::SpectrumOptions& options);
api::Result map(Call& call, const api::Source& study, const api::MapOptions& options);
api::Result orbit(Call& call, const api::Source& study, const api::MapOptions& options);
std::string study(Call& call, const api::Source& source, const api::Picks& at);

api::Result storage_set(Call& call, const api::Source& map, const api::StorageSetOptions& options);
api::Result store(Call& call, const api::Source& study_or_bank, const api::Patterns& prototypes,
                  const api::StoreOptions& options);
api::Result recall(Call& call, const api::Source& bank, const api::Patterns& patterns,
                   const api::RecallOptions& options);
api::Result learn(Call& call, const api::Source& study_or_bank, const api::Patterns& patterns,
                  const api::LearnOptions& options);
api::Result capacity(Call& call, const api::Source& study, const api::BatchOptions& options);
// `found_by` heads an output: how to repeat a search that took so many rounds.
api::Result design(Call& call, const api::Source& study, const api::DesignOptions& options,
                   const std::function<std::string(int rounds)>& found_by);

api::Result merge(Call& call, const std::vector<api::Source>& parts, const api::MergeOptions& options);
api::Result repack(Call& call, const api::Source& result, const Names& datasets);
api::Summary info(const api::Source& source);
api::Result read(const std::filesystem::path& path);

api::Summary devices();

}  // namespace weightscape::calls
