// The library for Python. tools/python/weightscape/_core.pyi has its types.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <future>

#include "host/error.hpp"
#include "host/spelling.hpp"
#include "tools/figure_description.hpp"
#include "tools/library/keywords.hpp"
#include "tools/library/weightscape/weightscape.hpp"

namespace {

namespace nb = nanobind;
using namespace weightscape::api;
using weightscape::Keywords;
using Words = std::vector<std::string>;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

constexpr weightscape::Spelling keyword_spelling{.option = "`{0}`",
                                                 .with_value = "{0}={1}",
                                                 .with_entry = "{0}={{'{1}': {2}}}",
                                                 .enabled = "{0}=True",
                                                 .job = "weightscape.{0}",
                                                 .held_result = "the Dataset"};

// The variant's first alternative that the object is: an array of exactly that type, or else a list of text.
template <std::size_t Index = 0>
Array::Values to_values(nb::handle object) {
  using T = typename std::variant_alternative_t<Index, Array::Values>::value_type;
  if constexpr (std::is_same_v<T, std::string>) {
    return nb::cast<Words>(object);
  } else {
    nb::ndarray<const T, nb::c_contig, nb::device::cpu> array;
    if (!nb::try_cast(object, array, false)) return to_values<Index + 1>(object);
    return std::vector<T>(array.data(), array.data() + array.size());
  }
}

Source to_source(nb::handle object) {
  if (nb::isinstance<Result>(object)) return nb::cast<const Result&>(object);
  if (nb::isinstance<Toml>(object)) return nb::cast<Toml>(object);
  return nb::cast<std::string>(object);
}

// NumPy takes over the values where they are.
template <class T>
nb::object to_python(std::vector<T>& values, const std::vector<std::int64_t>& shape) {
  if constexpr (std::is_same_v<T, std::string>) {
    return nb::cast(values);
  } else {
    auto* kept = new std::vector<T>(std::move(values));
    const nb::capsule owner(kept,
                            [](void* pointer) noexcept { delete static_cast<std::vector<T>*>(pointer); });
    const std::vector<std::size_t> sizes(shape.begin(), shape.end());
    return nb::ndarray<nb::numpy, T>(kept->data(), sizes.size(), sizes.data(), owner).cast();
  }
}

nb::dict to_python(const Summary& summary) {
  const nb::dict entries;
  for (const auto& [key, value] : summary.entries) entries[key.c_str()] = nb::cast(value);
  return entries;
}

nb::str to_python(const Toml& study) { return nb::str(study.text.data(), study.text.size()); }

nb::tuple to_python(Result result) {
  const nb::dict arrays;
  for (auto& entry : result.arrays) {
    Array& array = entry.second;
    const nb::object values =
        std::visit([&](auto& all) { return to_python(all, array.shape); }, array.values);
    arrays[entry.first.c_str()] =
        nb::make_tuple(array.dimensions, values, array.description, array.fill_value);
  }
  return nb::make_tuple(result.attributes, arrays, to_python(result.summary));
}

// What a job has had to say since Python last looked.
class Mailbox {
 public:
  explicit Mailbox(Options& options) {
    options.note = [this](const std::string& message) {
      const std::scoped_lock lock(mutex_);
      news_.notes.push_back(message);
    };
    options.progress = [this](double done, double total, std::string_view unit) {
      const std::scoped_lock lock(mutex_);
      news_.progress = {done, total, std::string(unit)};
    };
  }

  void deliver(const nb::callable& note, const nb::callable& progress) {
    const News news = [&] {
      const std::scoped_lock lock(mutex_);
      return std::exchange(news_, {});
    }();
    for (const std::string& message : news.notes) note(message);
    if (news.progress) std::apply(progress, *news.progress);
  }

 private:
  struct News {
    Words notes;
    std::optional<std::tuple<double, double, std::string>> progress;
  };

  std::mutex mutex_;
  News news_;
};

// The job has a thread of its own, since Python handles signals only on its main one.
template <class Job>
nb::object run(Options options, const nb::callable& note, const nb::callable& progress, const Job& job) {
  Mailbox mailbox(options);
  std::stop_source stop;
  options.stop = stop.get_token();
  auto running = std::async(std::launch::async, [&] { return job(options); });
  const auto finished = [&] {
    const nb::gil_scoped_release release;
    return running.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
  };
  try {
    for (bool done = false; !done;) {
      done = finished();
      mailbox.deliver(note, progress);
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
  } catch (...) {
    stop.request_stop();
    while (!finished()) continue;
    throw;
  }
  return to_python(running.get());
}

// Each keyword has the name of its member.
#define TAKE(member) keywords.take(#member, options.member)

void take(Keywords& keywords, Options& options) {
  TAKE(set), TAKE(device), TAKE(threads), TAKE(output), TAKE(force), TAKE(restart);
  keywords.take_duration("time_limit", options.time_limit);
}

void take(Keywords& keywords, BatchOptions& options) { TAKE(datasets), TAKE(shard); }

void take(Keywords& keywords, SpectrumOptions& options) { TAKE(at), TAKE(history), TAKE(window); }

void take(Keywords& keywords, MapOptions& options) { TAKE(at), take(keywords, options.batch); }

void take(Keywords& keywords, StorageSetOptions& options) {
  TAKE(chaos_margin), TAKE(sync_margin), TAKE(frozen), TAKE(min_share), TAKE(checks);
}

void take(Keywords& keywords, StoreOptions& options) { TAKE(columns), TAKE(scale); }

void take(Keywords& keywords, RecallOptions& options) {
  TAKE(columns), TAKE(continuous), TAKE(errors), TAKE(trace), TAKE(noise_by_value), TAKE(signals);
  take(keywords, options.batch);
}

void take(Keywords& keywords, LearnOptions& options) {
  TAKE(columns), TAKE(rate), TAKE(epochs), TAKE(max_units), TAKE(scale), TAKE(bounds);
}

void take(Keywords& keywords, DesignOptions& options) {
  TAKE(neurons), TAKE(inputs), TAKE(weights), TAKE(activations), TAKE(max_weight);
  TAKE(goal), TAKE(rounds), TAKE(from_scratch);
  keywords.take_duration("budget", options.budget);
}

void take(Keywords& keywords, MergeOptions& options) { TAKE(compress), TAKE(datasets); }

void take(Keywords& keywords, Picks& at) { keywords.take("at", at); }

void take(Keywords& keywords, Words& datasets) { keywords.take("datasets", datasets); }

template <class Own>
std::pair<Options, Own> options_in(const nb::dict& given) {
  std::pair<Options, Own> options;
  try {
    Keywords keywords(given);
    take(keywords, options.first);
    take(keywords, options.second);
    keywords.require_all_known();
  } catch (const weightscape::InputError& error) {
    throw InputError(error.what());
  }
  return options;
}

// In Python every job takes a list of its sources, any patterns, its keywords and two callbacks.
template <class Own, class Job>
void define(nb::module_& module, const char* name, Job job) {
  module.def(name, [job](const nb::list& inputs, const Patterns& patterns, const nb::dict& keywords,
                         const nb::callable& note, const nb::callable& progress) {
    std::vector<Source> sources;
    for (const nb::handle input : inputs) sources.push_back(to_source(input));
    std::pair<Options, Own> given = options_in<Own>(keywords);
    if constexpr (std::same_as<Own, MapOptions>) {
      if (sources.size() > 1) given.second.from = sources[1];
    }
    return run(given.first, note, progress, [&](const Options& options) {
      if constexpr (std::is_invocable_v<Job, Source, Patterns, Options, Own>) {
        return job(sources.at(0), patterns, options, given.second);
      } else if constexpr (std::is_invocable_v<Job, Source, Options, Own>) {
        return job(sources.at(0), options, given.second);
      } else {
        return job(sources, options, given.second);
      }
    });
  });
}

// For the calls that cannot be stopped.
template <class Call>
nb::dict summary_from(const Call& call) {
  return to_python([&] {
    const nb::gil_scoped_release release;
    return call();
  }());
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
  weightscape::use_spelling(keyword_spelling);
  const nb::exception<InputError> input_error(module, "InputError", PyExc_ValueError);
  const nb::exception<Stopped> stopped(module, "Stopped", PyExc_RuntimeError);
  nb::class_<Table>(module, "Table")
      .def("__init__", [](Table* table, const Rows& rows, Words names, Words labels,
                          std::vector<double> tolerances, bool integer_labels) {
        new (table) Table{static_cast<std::int64_t>(rows.shape(1)),
                          {rows.data(), rows.data() + rows.size()},
                          std::move(names),
                          std::move(labels),
                          std::move(tolerances),
                          integer_labels};
      });
  nb::class_<Toml>(module, "Toml").def(nb::init<std::string>());
  nb::class_<Result>(module, "Result")
      .def("__init__",
           [](Result* result, std::map<std::string, Result::Attribute> attributes) {
             new (result) Result{.attributes = std::move(attributes)};
           })
      .def("add", [](Result& result, const std::string& name, Words dimensions,
                     std::vector<std::int64_t> shape, std::string description, nb::handle values) {
        result.arrays[name] = {std::move(dimensions), std::move(shape), std::move(description),
                               to_values(values)};
      });
  define<SpectrumOptions>(module, "spectrum", spectrum);
  define<MapOptions>(module, "map", map);
  define<MapOptions>(module, "orbit", orbit);
  define<Picks>(module, "study", study);
  define<StorageSetOptions>(module, "storage_set", storage_set);
  define<StoreOptions>(module, "store", store);
  define<RecallOptions>(module, "recall", recall);
  define<LearnOptions>(module, "learn", learn);
  define<BatchOptions>(module, "capacity", capacity);
  define<DesignOptions>(module, "design", design);
  define<MergeOptions>(module, "merge", merge);
  define<Words>(module, "repack", repack);
  module.def("info", [](nb::handle result) {
    return summary_from([source = to_source(result)] { return info(source); });
  });
  module.def("devices", [] { return summary_from(devices); });
  module.def("figure_description", [](weightscape::Attributes attributes, const std::string& name) {
    try {
      return weightscape::figure_description(std::move(attributes), name);
    } catch (const weightscape::InputError& error) {
      throw InputError(error.what());
    }
  });
  module.attr("__version__") = version();
}
