#include "host/file/datasets.hpp"

namespace weightscape {

Column Datasets::read(const std::string& dataset, Type type, Range range) const {
  const Type stored = type == Type::text ? info(dataset).type : type;
  if (type != Type::text || stored == Type::text || stored == Type::float64)
    return read_values(dataset, type, range);
  const Column integers = read_values(dataset, Type::int64, range);
  Names labels;
  for (const std::int64_t label : std::get<std::vector<std::int64_t>>(integers))
    labels.push_back(label == no_label ? "" : text("{}", label));
  return labels;
}

}  // namespace weightscape
