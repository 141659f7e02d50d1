#include "host/flow/sampled.hpp"

#include "host/flow/routines.hpp"

namespace weightscape {
namespace {

// Tolerances, in units of run.accuracy. What a receiver hears is a small correction, whose two parts share
// most of their error.
constexpr double predicting_tolerance = 0.3;
constexpr double hearing_tolerance = 10;

// In the span that begins `ahead` samples after the step's own, which is 0 or -1.
Outside outside_at(const Study& study, int ahead, Value time_left) {
  const double sample = study.run.flow->sample;
  const Value end = (given(sampled_inputs(study) - 1) + Value(ahead + 1)) * Value(sample);
  return between_samples(study, (ahead + 1) * input_width(study), time_left * Value(1 / sample),
                         end - time_left);
}

// No step is carried over, so a sample depends on the one before alone.
Integrator::Start start_of_sample(const RightSides& sides, Values y, double accuracies) {
  const FlowSpec& flow = *sides.study().run.flow;
  const Value sample(flow.sample);
  const double allowance = std::min(200 + 10 * flow.affordable_rate() * flow.sample, two_to(23));
  const Value tolerance = usable_tolerance(sides, Value(accuracies * flow.accuracy));
  return {std::move(y), sample, sample, tolerance, Value(allowance), Value(0.0)};
}

Values end_of_sample(const Integrator& integrator) {
  Integrator::End end = integrator.end();
  for (Value& value : end.y) value = select(end.is_stiff | end.has_diverged, Value(not_a_number), value);
  return end.y;
}

Integrator::Problem free_running(RightSides& sides) {
  return {first_variables(sides.study().network.size), 0, [&sides](const Values& y, Value time_left) {
            return derivative(sides, y, outside_at(sides.study(), 0, time_left));
          }};
}

// Its variables are the samples, the response, its own drive variables, its state at the sample before, how
// far that sample lay from its own drive variables if it is coupled, and 1 once it has taken a step.
class Receiver {
 public:
  explicit Receiver(const NetworkSpec& network)
      : n_(network.size),
        drives_(static_cast<int>(network.drive.size())),
        is_coupled_(!network.coupling.empty()) {}

  [[nodiscard]] int further() const { return has_stepped() + 1 - n_; }

  void write(RoutineWriter& writer, RightSides& sides) const {
    // A free copy for the signal's shape, and the receiver's variables that are not replaced.
    std::vector<int> states = first_variables(n_);
    for (int i = first_own(); i < n_; ++i) states.push_back(i);
    const Integrator hearing(writer, sides, {states, 0, [&](const Values& y, Value time_left) {
                                               return hearing_field(sides, y, time_left);
                                             }});
    const Integrator predicting(writer, sides, free_running(sides));
    const std::vector<Slot> heard = writer.slots(n_);
    writer.once([&] {
      Values y = variables(earlier(), n_);
      y.append_range(variables(earlier() + first_own(), n_ - first_own()));
      Integrator::Start start = start_of_sample(sides, y, hearing_tolerance);
      start.length = select(has_missed(sides), start.length, Value(0.0));
      hearing.start(start);
    });
    writer.repeat([&] {
      Attempt attempt = hearing.attempt();
      attempt.squared_error = attempt.squared_error + error_of_correction(sides, attempt);
      hearing.finish(attempt, RecordedMask::fixed(false));
    });
    writer.once([&] {
      const Values both = end_of_sample(hearing);
      Values now = variables(0, n_);
      for (int i = first_own(); i < n_; ++i) {
        const Value predicted = variable(i < drives_ ? n_ + i : i);
        const Value correction = sides.difference(i, both[n_ + i - first_own()], both[i]);
        now[i] = select(has_missed(sides), predicted + correction, now[i]);
      }
      set(heard, now);
      predicting.start(start_of_sample(sides, now, predicting_tolerance));
    });
    writer.repeat([&] { predicting.finish(predicting.attempt(), RecordedMask::fixed(false)); });
    writer.once([&] {
      const Values next = end_of_sample(predicting);
      set_variables(0, next);
      set_variables(n_, std::span(next).first(drives_));
      set_variables(earlier(), get(heard));
      for (int i = 0; is_coupled_ && i < drives_; ++i)
        sides.difference(i, variable(i), heard[i].get()).store(Buffer::state, earlier() + n_ + i);
      Value(1.0).store(Buffer::state, has_stepped());
    });
  }

 private:
  [[nodiscard]] int first_own() const { return is_coupled_ ? 0 : drives_; }
  [[nodiscard]] int earlier() const { return n_ + drives_; }
  [[nodiscard]] int has_stepped() const { return earlier() + n_ + (is_coupled_ ? drives_ : 0); }

  Value miss(RightSides& sides, int drive) const {
    return sides.difference(drive, variable(drive), variable(n_ + drive));
  }
  [[nodiscard]] Value earlier_miss(int drive) const {
    return is_coupled_ ? variable(earlier() + n_ + drive) : Value(0.0);
  }

  // Otherwise what it predicted stands.
  RecordedMask has_missed(RightSides& sides) const {
    Value sum(0.0);
    for (int i = 0; i < drives_; ++i) sum = sum + magnitude(miss(sides, i)) + magnitude(earlier_miss(i));
    return (variable(has_stepped()) == Value(1.0)) & !(sum == Value(0.0));
  }

  // Relative to its own size, or an unstable step could keep a small correction from dying away. A few
  // percent will do.
  Value error_of_correction(RightSides& sides, const Attempt& attempt) const {
    const Value rounding(sides.is_single() ? 1e-4 : 1e-12);
    Value error(0.0);
    Value size(two_to(-100));
    const auto add_square = [](Value& sum, Value term) { sum = mul_add(term, term, sum); };
    for (int i = 0; i < drives_; ++i) add_square(size, miss(sides, i));
    for (int i = first_own(); i < n_; ++i) {
      const int own = n_ + i - first_own();
      add_square(error, attempt.miss[own] - attempt.miss[i]);
      add_square(size, sides.difference(i, attempt.next[own], attempt.next[i]));
      add_square(size, rounding * attempt.from[i]);
    }
    return error / size * Value(0.01);
  }

  // s(t) = free(t) + the misses at the two samples, interpolated in a straight line.
  Values hearing_field(RightSides& sides, const Values& y, Value time_left) const {
    const Outside outside = outside_at(sides.study(), -1, time_left);
    const Value share_left = time_left * Value(1 / sides.study().run.flow->sample);
    Values signal;
    for (int i = 0; i < drives_; ++i)
      signal.push_back(y[i] + mul_add(share_left, earlier_miss(i) - miss(sides, i), miss(sides, i)));
    Values own = is_coupled_ ? Values() : signal;
    own.append_range(std::span(y).subspan(n_));
    Values driven = derivative(sides, own, outside);
    for (int i = 0; is_coupled_ && i < drives_; ++i)
      driven[i] = mul_add(sides.coupling(i), sides.difference(i, signal[i], own[i]), driven[i]);
    Values slopes = derivative(sides, std::span(y).first(n_), outside);
    slopes.append_range(std::span(driven).subspan(first_own()));
    return slopes;
  }

  int n_, drives_;
  bool is_coupled_;
};

}  // namespace

int sampled_inputs(const Study& study) { return 3 * input_width(study) + 1; }

// The derivatives follow the variational equations, dv/dt = J v.
void write_sample(RoutineWriter& writer, RightSides& sides, int directions, double leniency,
                  const std::function<Duals()>& start, const std::function<void(const Duals& next)>& use) {
  const int n = sides.study().network.size;
  const auto as_values = [=](const Duals& x) {
    Values y(n + n * directions, Value(0.0));
    for (int i = 0; i < n; ++i) {
      y[i] = x[i].value;
      for (const auto& [j, entry] : x[i].gradient) y[n + i * directions + j] = entry;
    }
    return y;
  };
  const auto as_duals = [=](const Values& y) {
    Duals x;
    for (int i = 0; i < n; ++i) {
      x.push_back({y[i]});
      for (int j = 0; j < directions; ++j) x[i].gradient.emplace_back(j, y[n + i * directions + j]);
    }
    return x;
  };
  const auto field = [&](const Values& y, Value time_left) {
    return as_values(sides(as_duals(y), outside_at(sides.study(), 0, time_left)));
  };
  const Integrator integrator(writer, sides, {first_variables(n), n * directions, field});
  writer.once([&] { integrator.start(start_of_sample(sides, as_values(start()), predicting_tolerance)); });
  writer.repeat([&] {
    Attempt attempt = integrator.attempt();
    for (const Value& miss : std::span(attempt.miss).subspan(n))
      attempt.squared_error = mul_add(miss * Value(1 / (leniency * leniency)), miss, attempt.squared_error);
    integrator.finish(attempt, RecordedMask::fixed(false));
  });
  writer.once([&] { use(as_duals(end_of_sample(integrator))); });
}

Derived sampled_flow(const Study& study, bool marks_maxima) {
  const int n = study.network.size;
  return derived_by(
      marks_maxima ? 2 : 0, sampled_inputs(study), [=](RoutineWriter& writer, RightSides& sides) {
        const Integrator integrator(writer, sides, free_running(sides));
        const int observed = sides.position_of(sides.study().run.flow->observe);
        const Maximum maximum(writer, observed, observed, marks_maxima ? observed + 1 : observed);
        writer.once([&] {
          integrator.start(start_of_sample(sides, variables(0, n), orbit_tolerance));
          maximum.start();
        });
        writer.repeat([&] {
          const Attempt attempt = integrator.attempt();
          static_cast<void>(maximum.watch(attempt, integrator.is_accepted(attempt)));
          integrator.finish(attempt, RecordedMask::fixed(false));
        });
        writer.once([&] {
          set_variables(0, end_of_sample(integrator));
          if (marks_maxima) set_variables(n, std::array{as_number(maximum.is_found()), maximum.state()[0]});
        });
      });
}

Derived receiving_flow(const Study& study) {
  const Receiver receiver(study.network);
  Derived derived =
      derived_by(receiver.further(), sampled_inputs(study),
                 [=](RoutineWriter& writer, RightSides& sides) { receiver.write(writer, sides); });
  std::ranges::copy(first_variables(static_cast<int>(study.network.drive.size())), derived.further.begin());
  return derived;
}

}  // namespace weightscape
