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
#include "tools/figure_description.hpp"
#include "tools/library/weightscape/weightscape.hpp"

namespace {

namespace nb = nanobind;
using namespace weightscape::api;
using Words = std::vector<std::string>;
using Rows = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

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

nb::tuple to_python(Result result) {
  const nb::dict arrays;
  for (auto& entry : result.arrays) {
    Array& array = entry.second;
    const nb::object values =
        std::visit([&](auto& all) { return to_python(all, array.shape); }, array.values);
    arrays[entry.first.c_str()] =
        nb::make_tuple(array.dimensions, values, array.description, array.fill_value);
  }
  return nb::make_tuple(result.attributes, arrays, result.summary);
}

// What a job has had to say since Python last looked.
class Mailbox {
 public:
  explicit Mailbox(Job& job) {
    job.note = [this](const std::string& message) {
      const std::scoped_lock lock(mutex_);
      news_.notes.push_back(message);
    };
    job.progress = [this](double done, double total, const std::string& unit) {
      const std::scoped_lock lock(mutex_);
      news_.progress = {done, total, unit};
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
nb::tuple run_job(std::string command, Words files, std::vector<std::pair<std::string, std::string>> options,
                  std::optional<std::string> study, std::optional<Table> patterns, const nb::callable& note,
                  const nb::callable& progress) {
  Job job{std::move(command), std::move(files), std::move(options), std::move(study), std::move(patterns)};
  Mailbox mailbox(job);
  std::stop_source stop;
  job.stop = stop.get_token();
  std::future<Result> running = std::async(std::launch::async, [&] { return run(job); });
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

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's signature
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
  module.def("run", run_job, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
             nb::arg());
  module.def("figure_description", [](weightscape::Attributes attributes, const std::string& name) {
    try {
      return weightscape::figure_description(std::move(attributes), name);
    } catch (const weightscape::InputError& error) {
      throw InputError(error.what());
    }
  });
  module.attr("__version__") = version();
}
