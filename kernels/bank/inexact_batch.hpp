#pragma once

#include "kernels/bank/launch.hpp"
#include "kernels/system/batch.hpp"

namespace weightscape::inline WS_TARGET {

WS_CALL double inexact_weight(double weight, WeightErrors weight_errors, std::int64_t unit, int slot) {
  if (weight_errors.quantum > 0) weight = ::rint(weight / weight_errors.quantum) * weight_errors.quantum;
  if (weight_errors.mismatch == 0) return weight;
  return weight +
         weight_errors.mismatch * Random(weight_errors.seed, Stream::mismatch, unit).normal(slot).first;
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
    return weight_errors_.quantum == 0 && weight_errors_.mismatch == 0 ? exact : with_errors(exact, slot);
  }

 private:
  [[nodiscard]] WS_OUTLINE Lane with_errors(const Lane& exact, int slot) const {
    const Model& model = this->model();
    if (model.constant[slot] == 0 && is_constant(model, slot)) return exact;  // no wire
    return from_lanes<Lane>([&](int lane) {
      const std::int64_t row = this->row(lane);
      return inexact_weight(lane_of(exact, lane), weight_errors_, numbers_ == nullptr ? row : numbers_[row],
                            slot);
    });
  }

  WeightErrors weight_errors_;
  const std::int64_t* numbers_;
};

}  // namespace weightscape::inline WS_TARGET
