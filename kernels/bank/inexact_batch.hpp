#pragma once

#include "kernels/bank/launch.hpp"
#include "kernels/system/batch.hpp"

namespace weightscape::inline WS_TARGET {

WS_CALL double inexact_weight(double weight, WeightErrors weight_errors, std::int64_t unit, int slot) {
  if (weight_errors.quantum > 0) weight = ::rint(weight / weight_errors.quantum) * weight_errors.quantum;
  if (!weight_errors.has_mismatch()) return weight;
  const RandomPair error =
      Random(weight_errors.seed, Stream::mismatch, unit + (weight_errors.chip << 32)).normal(slot);
  return weight + weight_errors.mismatch * error.first +
         weight_errors.relative_mismatch * weight * error.second;
}

// A batch of systems whose weights may have errors.
template <class Lane>
class InexactBatch : public Batch<Lane> {
 public:
  // Without numbers, a system's weight errors are keyed by its row.
  WS_INLINE InexactBatch(const Model& model, const Points& points, std::int64_t index,
                         const WeightErrors& weight_errors = {}, const std::int64_t* numbers = nullptr)
      : Batch<Lane>(model, points, index), weight_errors_(weight_errors), numbers_(numbers) {}

  [[nodiscard]] WS_INLINE Lane as_built(int slot, const Lane& exact) const {
    return weight_errors_.are_none() ? exact : with_errors(exact, slot);
  }

  [[nodiscard]] WS_INLINE std::int64_t unit(int lane) const {
    return numbers_ == nullptr ? this->row(lane) : numbers_[this->row(lane)];
  }

 private:
  [[nodiscard]] WS_OUTLINE Lane with_errors(const Lane& exact, int slot) const {
    const Model& model = this->model();
    if (model.constant[slot] == 0 && is_constant(model, slot)) return exact;  // no wire
    return from_lanes<Lane>(
        [&](int lane) { return inexact_weight(lane_of(exact, lane), weight_errors_, unit(lane), slot); });
  }

  WeightErrors weight_errors_;
  const std::int64_t* numbers_;
};

}  // namespace weightscape::inline WS_TARGET
