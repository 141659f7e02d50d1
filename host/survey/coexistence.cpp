#include "host/survey/coexistence.hpp"

#include <cmath>

#include "kernels/cpu/cpu_device.hpp"

namespace weightscape {
namespace {

// The sample of cells takes about this many operations, within these limits.
constexpr double sample_operations = 5e8;
constexpr double least_sample = 64;
constexpr double largest_sample = 4096;

std::ptrdiff_t count_start_axes(const Survey& survey) {
  if (survey.study().network.start.empty()) return 0;
  Study others = survey.study();
  others.network.start.clear();
  const Names elsewhere = others.used_parameters();
  return std::ranges::count_if(survey.grid().axes(), [&](const Axis& axis) {
    return !std::ranges::binary_search(elsewhere, axis.name);
  });
}

}  // namespace

void describe_runs(Layout& layout, const Dimension& runs) {
  layout.dimensions.push_back(runs);
  const Field status = *layout.field(status_field);
  for (Field& field : layout.fields) {
    field.inner.insert(field.inner.begin(), runs.name);
    if (field.name == status_field) field.name = run_status_field;
  }
  layout.fields.push_back(status);
}

void describe_starts(Layout& layout, int starts) {
  layout.fields.push_back({"attractor", Type::int16, {}, "attractor"});
  describe_runs(layout, counting_dimension("start", starts));
  layout.fields.push_back({"attractor_count", Type::int16, {}, "distinct attractors"});
}

void fold_statuses(Tile& tile, std::int64_t runs) {
  const std::vector<std::uint8_t> each = values_of<std::uint8_t>(tile, status_field);
  std::vector<std::uint8_t> cells;
  for (auto first = each.begin(); first != each.end(); first += runs)
    cells.push_back(std::count(first, first + runs, 0) > 0 ? 0 : *first);
  tile[run_status_field] = each;
  tile[status_field] = std::move(cells);
}

// A count is missing only if every exponent computed is positive. A collapsed orbit was chaotic until
// rounding closed it, but one with a short period has died during the run, or began on an unstable cycle.
void add_chaotic_share(Tile& tile, std::int64_t runs) {
  const auto& status = values_of<std::uint8_t>(tile, status_field);
  const auto& positive = values_of<std::int16_t>(tile, "positive_count");
  const auto& period = values_of<std::int16_t>(tile, "period");
  std::vector<double> shares(status.size() / runs);
  for (std::size_t run = 0; run < status.size(); ++run) {
    const bool bounded = Status{status[run]} != Status::diverged;
    shares[run / runs] += bounded && positive[run] != 0 && period[run] == 0 ? 1 : 0;
  }
  for (double& share : shares) share /= static_cast<double>(runs);
  tile["chaotic_share"] = std::move(shares);
}

bool maps_starts(const Survey& survey) { return count_start_axes(survey) > 0; }

bool maps_starts_alone(const Survey& survey) {
  return maps_starts(survey) && count_start_axes(survey) == std::ssize(survey.grid().axes()) &&
         !survey.study().ensemble;
}

Attractors find_attractors(const Survey& survey, const SpectrumEngine& spectra, const OrbitEngine& orbits,
                           Control& control) {
  const std::int64_t cells = survey.grid().cells();
  const auto wanted = static_cast<std::int64_t>(
      std::clamp(sample_operations / (spectra.cost() + orbits.cost()), least_sample, largest_sample));
  std::vector<std::int64_t> sample = numbers_from(0, std::min(cells, wanted));
  const std::int64_t stride = visiting_stride(cells);
  for (std::int64_t& cell : sample) cell = cell * stride % cells;
  const PointSet points = survey.points(sample);
  const std::unique_ptr<Device> device = make_cpu_device(InstructionSet::portable);
  std::vector<std::uint8_t> statuses;
  for (const Status status : spectra.compute(*device, points, control).status)
    statuses.push_back(static_cast<std::uint8_t>(status));
  return {orbits.signatures(*device, points, control), statuses};
}

void describe_basins(Layout& layout, const Attractors& attractors) {
  layout.fields.push_back({"attractor", Type::int16, {}, "attractor"});
  if (attractors.all().empty()) return;
  std::vector<double> means;
  for (const Signature& one : attractors.all())
    means.insert(means.end(), one.mean_state().begin(), one.mean_state().end());
  layout.dimensions.push_back(counting_dimension("attractor_number", std::ssize(attractors.all())));
  layout.constants.push_back(
      {"attractor_mean_state", {"attractor_number", "neuron"}, "mean state of each attractor", means});
}

void add_attractors(Tile& tile, const std::vector<Signature>& signatures, int starts,
                    const std::optional<Attractors>& list) {
  const std::span<const std::uint8_t> status = values_of<std::uint8_t>(tile, status_field);
  std::vector<double> means;
  std::vector<std::int16_t> numbers;
  std::vector<std::int16_t> counts;
  std::optional<Attractors> own;
  for (std::size_t run = 0; run < signatures.size(); ++run) {
    means.insert(means.end(), signatures[run].mean_state().begin(), signatures[run].mean_state().end());
    if (starts > 1 && run % starts == 0) {
      own.emplace(std::span(signatures).subspan(run, starts), status.subspan(run, starts));
      counts.push_back(static_cast<std::int16_t>(own->all().size()));
    }
    const std::optional<Attractors>& known = starts > 1 ? own : list;
    numbers.push_back(known && status[run] == 0 ? known->number_of(signatures[run]) : missing_count);
  }
  tile["mean_state"] = std::move(means);
  tile["attractor"] = std::move(numbers);
  tile["attractor_count"] = std::move(counts);
}

}  // namespace weightscape
