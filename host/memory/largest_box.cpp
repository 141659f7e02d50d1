#include "host/memory/largest_box.hpp"

#include <algorithm>
#include <cmath>
#include <random>

namespace weightscape {
namespace {

using Point = std::vector<std::int64_t>;

Box box_between(const Mask& mask, Point low, Point high) {
  double volume = 1;
  for (std::size_t a = 0; a < low.size(); ++a) volume *= mask.axes[a][high[a]] - mask.axes[a][low[a]];
  return {std::move(low), std::move(high), volume};
}

Point point_at(const Mask& mask, std::int64_t index) {
  Point point(mask.axes.size());
  for (std::size_t a = point.size(); a-- > 0; index /= std::ssize(mask.axes[a]))
    point[a] = index % std::ssize(mask.axes[a]);
  return point;
}

Box longest_run(const Mask& mask) {
  Box best;
  for (std::int64_t start = 0, i = 0; i < std::ssize(mask.passes); ++i) {
    if (mask.passes[i] == 0) {
      start = i + 1;
    } else if (mask.axes[0][i] - mask.axes[0][start] > best.volume) {
      best = box_between(mask, {start}, {i});
    }
  }
  return best;
}

// Row by row, the largest rectangle under the histogram of unbroken columns.
Box largest_rectangle(const Mask& mask) {
  const std::vector<double>& y = mask.axes[0];
  const std::vector<double>& x = mask.axes[1];
  const std::int64_t columns = std::ssize(x);
  std::vector<std::int64_t> heights(columns + 1, 0);
  Box best;
  for (std::int64_t row = 0; row < std::ssize(y); ++row) {
    std::vector<std::int64_t> rising;
    for (std::int64_t column = 0; column <= columns; ++column) {
      if (column < columns)
        heights[column] = mask.passes[row * columns + column] != 0 ? heights[column] + 1 : 0;
      while (!rising.empty() && heights[rising.back()] > heights[column]) {
        const std::int64_t top = row + 1 - heights[rising.back()];
        rising.pop_back();
        const std::int64_t left = rising.empty() ? 0 : rising.back() + 1;
        if ((y[row] - y[top]) * (x[column - 1] - x[left]) > best.volume)
          best = box_between(mask, {top, left}, {row, column - 1});
      }
      rising.push_back(column);
    }
  }
  return best;
}

// Grows boxes from seeds, judging each in constant time by a table of running sums.
class BoxSearch {
 public:
  BoxSearch(const Mask& mask, double min_share)
      : mask_(mask),
        min_share_(min_share),
        sums_(mask.passes.begin(), mask.passes.end()),
        strides_(mask.axes.size()) {
    std::int64_t stride = 1;
    for (std::size_t a = strides_.size(); a-- > 0; stride *= std::ssize(mask.axes[a])) {
      strides_[a] = stride;
      for (std::int64_t i = 0; i < std::ssize(sums_); ++i) {
        if (i / stride % std::ssize(mask.axes[a]) > 0) sums_[i] += sums_[i - stride];
      }
    }
  }

  Box improve(Box best) {
    constexpr int seeds = 300;
    constexpr int reshapings = 1500;
    const std::int64_t passing = sums_.back();
    for (std::int64_t i = 0, seen = 0, next = 0; i < std::ssize(mask_.passes); ++i) {
      if (mask_.passes[i] == 0 || seen++ < next * passing / seeds) continue;
      ++next;
      keep_larger(best, grow(box_between(mask_, point_at(mask_, i), point_at(mask_, i))));
    }
    // Pulling one face back often frees another.
    for (int attempt = 0; attempt < reshapings && best.volume > 0; ++attempt) {
      Box box = best;
      const std::size_t face = random_() % (2 * strides_.size());
      const std::int64_t width = box.high[face / 2] - box.low[face / 2];
      move(box, face,
           -1 - static_cast<std::int64_t>(random_() % std::max<std::int64_t>(1, width >> (random_() % 4))));
      if (acceptable(box)) keep_larger(best, grow(box, face));
    }
    return best;
  }

 private:
  static void keep_larger(Box& best, const Box& other) {
    if (other.volume > best.volume) best = other;
  }

  // Faces are numbered low, high for each axis. Outwards is positive.
  static void move(Box& box, std::size_t face, std::int64_t distance) {
    if (face % 2 == 0) box.low[face / 2] -= distance;
    if (face % 2 == 1) box.high[face / 2] += distance;
  }

  [[nodiscard]] bool full_enough(const Box& box) const {
    std::int64_t passing = 0;
    for (unsigned corner = 0; corner < 1U << strides_.size(); ++corner) {
      std::int64_t index = 0;
      int sign = 1;
      for (std::size_t a = 0; a < strides_.size() && sign != 0; ++a) {
        const bool below = ((corner >> a) & 1U) != 0;
        if (below) sign = box.low[a] == 0 ? 0 : -sign;
        index += (below ? box.low[a] - 1 : box.high[a]) * strides_[a];
      }
      if (sign != 0) passing += sign * sums_[index];
    }
    double points = 1;
    for (std::size_t a = 0; a < strides_.size(); ++a)
      points *= static_cast<double>(box.high[a] - box.low[a] + 1);
    return static_cast<double>(passing) >= min_share_ * points;
  }

  // The faces count too, or a box would spend its holes on a margin in which nothing passes.
  [[nodiscard]] bool acceptable(const Box& box) const {
    for (std::size_t a = 0; a < strides_.size(); ++a) {
      if (box.low[a] < 0 || box.high[a] >= std::ssize(mask_.axes[a])) return false;
    }
    if (!full_enough(box)) return false;
    for (std::size_t face = 0; min_share_ < 1 && face < 2 * strides_.size(); ++face) {
      Box side = box;
      move(side, face, box.low[face / 2] - box.high[face / 2]);
      if (!full_enough(side)) return false;
    }
    return true;
  }

  bool push(Box& box, std::size_t face) const {
    const std::int64_t width = box.high[face / 2] - box.low[face / 2];
    // A longer stride may step over a thin streak of holes.
    for (const std::int64_t distance :
         {width / 8 + 1, width / 32 + 1, std::int64_t{1}, std::int64_t{2}, std::int64_t{3}, width / 4 + 4}) {
      Box pushed = box;
      move(pushed, face, distance);
      if (!acceptable(pushed)) continue;
      box = pushed;
      return true;
    }
    return false;
  }

  // Pushes faces in turn until none moves. The face `last` waits for the others.
  Box grow(Box box, std::size_t last = SIZE_MAX) {
    const std::size_t faces = 2 * strides_.size();
    for (const std::size_t resting : {last, SIZE_MAX}) {
      for (std::size_t face = random_() % faces, stuck = 0; stuck < faces; face = (face + 1) % faces) {
        stuck = face != resting && push(box, face) ? 0 : stuck + 1;
      }
    }
    return box_between(mask_, box.low, box.high);
  }

  const Mask& mask_;
  double min_share_;
  std::vector<std::int64_t> sums_, strides_;
  std::mt19937_64 random_;
};

}  // namespace

double volume_of(const Mask& mask) {
  double volume = 0;
  for (std::int64_t i = 0; i < std::ssize(mask.passes); ++i) {
    if (mask.passes[i] == 0) continue;
    double cell = 1;
    std::int64_t rest = i;
    for (std::size_t a = mask.axes.size(); a-- > 0; rest /= std::ssize(mask.axes[a])) {
      const std::vector<double>& axis = mask.axes[a];
      const std::int64_t at = rest % std::ssize(axis);
      cell *= (axis[std::min(at + 1, std::ssize(axis) - 1)] - axis[std::max<std::int64_t>(at - 1, 0)]) / 2;
    }
    volume += cell;
  }
  return volume;
}

Box largest_box(const Mask& mask, double min_share) {
  Box exact;
  if (mask.axes.size() == 1) exact = longest_run(mask);
  if (mask.axes.size() == 2) exact = largest_rectangle(mask);
  return mask.axes.size() <= 2 && min_share == 1 ? exact : BoxSearch(mask, min_share).improve(exact);
}

}  // namespace weightscape
