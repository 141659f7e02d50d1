// The spectra of a system that holds its constant factor in registers. Only the loop over a segment is
// compiled for each length, as a function of its own, which keeps the build short and leaves it all the
// registers.

#include "kernels/cuda/held_spectrum.cuh"

#include "kernels/cuda/teams.cuh"
#include "kernels/spectrum/cell.hpp"
#include WS_SYSTEM_HEADER

namespace weightscape {
namespace {

template <class Real, int N>
using HeldCells = Kernels<SpectrumLaunch>::General<WS_SYSTEM<Real, GpuTeam, N>>;

template <class Real>
using HeldState = typename HeldCells<Real, 0>::Saved;

template <class Real, int N>
__device__ __noinline__ void iterate_held(const SpectrumLaunch& given, std::byte* home, unsigned stage,
                                          std::int64_t first, int count, HeldState<Real>& state) {
  // What is known of this copy is folded into the code.
  SpectrumLaunch launch = given;
  constexpr int least = least_held_size(N);
  launch.model.size = launch.whole.size =
      least == N || given.model.size < least ? least : min(given.model.size, N);
  WS_SYSTEM<Real, GpuTeam, N>::rule_out_other_forms(launch.model);
  launch.frame.finds_zeros = false;
  launch.whole.variables = launch.conditional.variables = nullptr;
  Arena chip(shared_memory() + stage);
  __builtin_assume(home != nullptr);
  Arena arena(home, &chip);
  HeldCells<Real, N> cells(launch, arena, GpuTeam::of(held_team(N, is_single<Real>)));
  cells.resume(__builtin_bit_cast(typename HeldCells<Real, N>::Saved, state));
  cells.iterate_segment(first, count);
  state = __builtin_bit_cast(HeldState<Real>, cells.snapshot());
}

// Between launches, what lies on the chip is kept at the end of the batch's memory.
template <class Real>
struct RunHeld {
  SpectrumLaunch launch;
  unsigned chip_bytes;

  __device__ __forceinline__ void operator()(std::int64_t batch, const GpuTeam& team,
                                             std::byte* stage) const {
    std::byte* home = launch.memory + batch * launch.batch_bytes;
    Real* kept = reinterpret_cast<Real*>(home + launch.batch_bytes - chip_bytes);
    Real* staged = reinterpret_cast<Real*>(stage);
    const int words = static_cast<int>(chip_bytes / sizeof(Real));
    for (int i = team.rank(); i < words; i += team.size()) staged[i] = launch.from == 0 ? Real(0) : kept[i];
    team.sync();
    Arena chip(stage);
    Arena arena(home, &chip);
    HeldCells<Real, 0> cells(launch, arena, team);
    cells.run(batch, [&](std::int64_t first, int count) {
      HeldState<Real> state = cells.snapshot();
      for_each_index<most_held + 1, small_size + 1>([&](auto index) {
        constexpr int length = decltype(index)::value;
        if constexpr (held_length(length) == length) {
          if (held_length(launch.model.size) == length)
            iterate_held<Real, length>(launch, home, static_cast<unsigned>(stage - shared_memory()), first,
                                       count, state);
        }
      });
      cells.resume(state);
    });
    team.sync();
    for (int i = team.rank(); i < words; i += team.size()) kept[i] = staged[i];
  }
};

struct HeldLayout {
  int threads;
  std::size_t chip_bytes, batch_bytes;
};

template <class Real>
HeldLayout held_layout(const SpectrumLaunch& launch) {
  Arena chip(nullptr);
  Arena arena(nullptr, &chip);
  [[maybe_unused]] const HeldCells<Real, 0> unbound(launch, arena, GpuTeam{});
  const int threads = held_team(held_length(launch.model.size), is_single<Real>);
  // An odd multiple of what a team reads or writes at once puts neighbouring teams in different banks.
  const std::size_t unit = threads == 1 ? sizeof(Real) : std::max(held_alignment, threads * sizeof(Real));
  return {threads, (chip.used(unit) / unit | 1U) * unit,
          arena.used() + chip.used() + (2 * unit + 63) / 64 * 64};
}

template <class Real>
void run_held(const SpectrumLaunch& launch, const Queue& queue) {
  const HeldLayout layout = held_layout<Real>(launch);
  using Body = RunHeld<Real>;
  for_each_team(queue, reinterpret_cast<const void*>(run_teams<Body>),
                Body{launch, static_cast<unsigned>(layout.chip_bytes)}, launch.batches,
                narrow_teams(queue, layout.threads, layout.chip_bytes));
}

}  // namespace

Footprint held_footprint(const SpectrumLaunch& launch) {
  return {1, (launch.model.single ? held_layout<float> : held_layout<double>)(launch).batch_bytes};
}

void run_held_spectrum(const SpectrumLaunch& launch, const Queue& queue) {
  (launch.model.single ? run_held<float> : run_held<double>)(launch, queue);
}

}  // namespace weightscape
