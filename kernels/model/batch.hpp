#pragma once

#include "kernels/lanes/pack.hpp"
#include "kernels/model/model.hpp"

namespace weightscape::inline WS_TARGET {

WS_CALL double affine_value(double constant, const Term* terms, int count, const double* point) {
  for (int t = 0; t < count; ++t) constant += terms[t].coefficient * point[terms[t].parameter];
  return constant;
}

// The networks that share a lane type. Lanes past the last network repeat it.
template <class Lane>
class Batch {
 public:
  WS_INLINE Batch(const Model& model, const Points& points, std::int64_t index)
      : model_(model), points_(points), first_(index * lane_count<Lane>) {}

  [[nodiscard]] WS_INLINE const Model& model() const { return model_; }
  [[nodiscard]] WS_INLINE bool holds(int lane) const { return first_ + lane < points_.count; }
  [[nodiscard]] WS_INLINE std::int64_t network(int lane) const {
    const std::int64_t position = lesser(first_ + lane, points_.count - 1);
    return points_.order == nullptr ? position : points_.order[position];
  }

  [[nodiscard]] WS_OUTLINE Lane number(int slot) const {
    const int begin = model_.first_term[slot];
    const int end = model_.first_term[slot + 1];
    if (begin == end) return Lane(model_.constant[slot]);
    return from_lanes<Lane>([&](int lane) {
      const double* point = points_.values + network(lane) * model_.parameters;
      return affine_value(model_.constant[slot], model_.terms + begin, end - begin, point);
    });
  }

  [[nodiscard]] WS_INLINE Lane weight(int i, int j) const {
    const Slots slots{model_.size};
    return number(slots.weight(i, j)) * number(slots.weight_scale());
  }

 private:
  const Model& model_;
  const Points& points_;
  std::int64_t first_;
};

}  // namespace weightscape::inline WS_TARGET
