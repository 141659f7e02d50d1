#include "host/map/map.hpp"
#include "host/map/pick.hpp"
#include "host/spectrum/spectra.hpp"
#include "tools/command.hpp"
#include "tools/describe.hpp"

namespace weightscape {
namespace {

Study one_network(const std::string& path, Session& session) {
  Study study = session.study_at(path);
  if (!study.ensemble) return study;
  session.control.note("taking sample 0 of the ensemble; --at sample=K takes another");
  study.axes.clear();
  return pick(study, {"sample=0"}, session.devices, session.control);
}

}  // namespace

Command spectrum_command(Session& session) {
  struct Options {
    std::string study;
    bool history = false;
    int window = 0;
  };
  const auto options = std::make_shared<Options>();
  const auto run = [&session, options] {
    session.protect_study(options->study);
    const bool history = options->history || options->window > 0 || !session.output.empty();
    if (history && session.output.empty() && !session.embedded)
      refuse("the history is too long to print. Add -o SPECTRUM.h5.");
    Job job = spectrum_job(one_network(options->study, session), session.control,
                           history ? std::optional<std::int64_t>(options->window) : std::nullopt);
    // One network is one chain of steps, which a core follows faster than a GPU.
    if (session.devices.device == "auto") session.devices.device = "cpu";
    session.devices.threads = 1;
    if (!session.output.empty()) return run_job_command(std::move(job), session);
    Report report = run_without_file(job, session);
    add_spectrum(report, report.contents->layout, report.contents->values);
    report.add("device", report.contents->layout.text_attribute("device"));
    return report;
  };
  return Command{
      "spectrum",
      "The spectra of one network, at the study's [parameters] or at a point of a map",
      "Prints all that a map holds for a cell, and the same to the bit. An output also keeps how the\n"
      "exponents converge, and their values in each window, for `plot`.\n\n"
      "Example: weightscape spectrum henon.h5 --at a=1.2,b=0.3 --json",
      {study_argument(options->study),
       at_option(session),
       {"--history", "", "Keep the history and the finite-time exponents, as an output does",
        &options->history},
       {"--window", "STEPS", "The length of a finite-time exponent (default: up to 100)", &options->window},
       set_option(session),
       restart_option(session)},
      run}
      .with(output_options(session, "SPECTRUM.h5", false))
      .with(device_options(session));
}

}  // namespace weightscape
