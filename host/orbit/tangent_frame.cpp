#include "host/orbit/tangent_frame.hpp"

#include <Eigen/QR>

#include "host/flow/routines.hpp"
#include "host/flow/sampled.hpp"
#include "kernels/general_position.hpp"

namespace weightscape {
namespace {

Value dot_product(const Values& a, const Values& b) {
  Value sum = a[0] * b[0];
  for (std::size_t i = 1; i < a.size(); ++i) sum = mul_add(a[i], b[i], sum);
  return sum;
}

class FrameWriter {
 public:
  FrameWriter(const TangentFrame& frame, std::int64_t first_step) : frame_(frame), first_step_(first_step) {
    const Eigen::MatrixXd general =
        Eigen::MatrixXd::NullaryExpr(frame.n, frame.k, [](Eigen::Index i, Eigen::Index j) {
          return general_position(static_cast<int>(i), static_cast<int>(j));
        });
    first_ = general.householderQr().householderQ() * Eigen::MatrixXd::Identity(frame.n, frame.k);
  }

  [[nodiscard]] Duals start() const {
    Duals x;
    for (int i = 0; i < frame_.n; ++i) {
      x.push_back({variable(i)});
      for (int j = 0; j < frame_.k; ++j) x[i].gradient.emplace_back(j, kept(frame_.q(i, j), first_(i, j)));
    }
    return x;
  }

  void store(const Duals& next) const {
    std::vector<Values> q(frame_.k, Values(frame_.n, Value(0.0)));
    for (int i = 0; i < frame_.n; ++i) {
      next[i].value.store(Buffer::state, i);
      for (const auto& [j, entry] : next[i].gradient) q[j][i] = entry;
    }
    (variable(frame_.steps()) + Value(1.0)).store(Buffer::state, frame_.steps());
    std::vector<Values> r;
    for (int j = 0; j < frame_.k; ++j) {
      r.push_back(orthonormalise(q, j));
      set_variables(frame_.q(0, j), q[j]);
      if (frame_.orders.empty()) set_variables(frame_.r(0, j), r[j]);
    }
    if (!frame_.orders.empty()) store_gali(r);
  }

 private:
  // That variable, or this value where the vectors begin.
  [[nodiscard]] Value kept(int index, double first) const {
    const Value steps = variable(frame_.steps());
    return select(steps <= Value(static_cast<double>(first_step_)), Value(first), variable(index));
  }

  // Gram-Schmidt, twice. In between, a trace of a general vector gives a direction to one that a singular
  // Jacobian has destroyed. Returns column j of R.
  Values orthonormalise(std::vector<Values>& q, int j) const {
    Values& v = q[j];
    Values column(j, Value(0.0));
    const auto project = [&] {
      for (int other = 0; other < j; ++other) {
        const Value part = dot_product(q[other], v);
        column[other] = column[other] + part;
        for (int i = 0; i < frame_.n; ++i) v[i] = mul_add(-part, q[other][i], v[i]);
      }
    };
    project();
    Value trace(1e-100);
    for (const Value& part : column) trace = mul_add(magnitude(part), Value(1e-20), trace);
    for (int i = 0; i < frame_.n; ++i) v[i] = mul_add(trace, Value(general_position(i + 1, j)), v[i]);
    project();
    column.push_back(square_root(dot_product(v, v)));
    for (Value& entry : v) entry = entry * (Value(1.0) / column.back());
    return column;
  }

  // GALI of order m is the volume that m freely evolving unit vectors span (Skokos, Bountis and Antonopoulos,
  // Physica D 231, 30, 2007). They are the columns of Q times the product of the Rs, so the volume is that of
  // the product's diagonal. Its logarithm is summed, and so has no floor.
  void store_gali(const std::vector<Values>& step) const {
    Value change(0.0);
    for (int j = 0, index = 0; j < frame_.k; ++j) {
      Values column(j + 1, Value(0.0));
      for (int m = 0; m <= j; ++m) {
        for (int i = 0; i <= m; ++i)
          column[i] = mul_add(step[m][i], kept(frame_.r(m, j), m == j ? 1 : 0), column[i]);
      }
      const Value shrink = Value(1.0) / square_root(dot_product(column, column));
      for (int i = 0; i <= j; ++i) {
        const Value entry = column[i] * shrink;
        select(magnitude(entry) < Value(1e-100), Value(0.0), entry).store(Buffer::state, frame_.r(i, j));
      }
      if (j > 0) change = change + logarithm(step[j][j] * shrink);
      if (j + 1 != frame_.orders[index]) continue;
      const Value level = kept(frame_.log_gali(index), 0) + change;
      const Value steps = variable(frame_.gali_steps(index));
      const RecordedMask unbroken =
          steps + Value(static_cast<double>(first_step_)) == variable(frame_.steps());
      level.store(Buffer::state, frame_.log_gali(index));
      (steps + as_number(unbroken & (Value(std::log(gali_threshold)) <= level)))
          .store(Buffer::state, frame_.gali_steps(index));
      ++index;
    }
  }

  TangentFrame frame_;
  std::int64_t first_step_;
  Eigen::MatrixXd first_;
};

}  // namespace

Derived TangentFrame::derived(const Study& study) const {
  const FrameWriter frame(*this, orders.empty() ? 0 : study.run.transient);
  const bool is_flow = study.network.is_flow();
  return derived_by(size() - n, is_flow ? sampled_inputs(study) : 0,
                    [=, directions = k](RoutineWriter& writer, RightSides& sides) {
                      const auto store = std::bind_front(&FrameWriter::store, &frame);
                      if (is_flow)
                        return write_sample(writer, sides, directions, 1,
                                            std::bind_front(&FrameWriter::start, &frame), store);
                      writer.once([&] { store(sides(frame.start(), Outside::of_map(sides.study()))); });
                    });
}

}  // namespace weightscape
