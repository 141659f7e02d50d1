#include "host/file/source.hpp"

#include "host/error.hpp"
#include "host/file/held.hpp"

namespace weightscape {

bool is_result(const api::Source& source) {
  return source.result != nullptr || (!source.toml && Hdf5File::is_hdf5(source.path));
}

std::shared_ptr<const Datasets> open_datasets(const api::Source& source) {
  if (source.toml) refuse("a result is needed here, and this is a study.");
  if (source.result != nullptr) return open_arrays(*source.result);
  return std::make_shared<Hdf5File>(Hdf5File::open(source.path));
}

Study load_study(const api::Source& source, const Names& settings) {
  if (source.toml) return parse_study(*source.toml, "study", settings);
  return is_result(source) ? open_result(source).study(settings) : read_study_file(source.path, settings);
}

}  // namespace weightscape
