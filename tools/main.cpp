#include <CLI/CLI.hpp>
#include <cstdio>

#include "host/cluster/link.hpp"
#include "host/file/hdf5.hpp"
#include "host/spelling.hpp"
#include "tools/figures.hpp"
#include "tools/notation.hpp"
#include "tools/terminal.hpp"

namespace weightscape {
namespace {

enum ExitStatus : std::uint8_t { failure = 1, bad_input = 2, resumable = 75 };

constexpr Spelling flags{.between_words = '-',
                         .option = "--{0}",
                         .with_value = "--{0} {1}",
                         .with_entry = "--{0} {1}={2}",
                         .enabled = "--{0}",
                         .job = "`weightscape {0}`"};

void declare(CLI::App& parser, const Argument& argument) {
  std::visit(
      [&]<class T>(const T& target) {
        CLI::Option* option = nullptr;
        if constexpr (std::is_same_v<T, bool*>) {
          parser.add_flag(argument.names, *target, argument.help);
          return;
        } else if constexpr (std::is_same_v<T, Parser>) {
          const auto each = [target](const Names& values) { std::ranges::for_each(values, target); };
          option = argument.repeats
                       ? parser.add_option_function<Names>(argument.names, each, argument.help)
                       : parser.add_option_function<std::string>(argument.names, target, argument.help);
        } else {
          option = parser.add_option(argument.names, *target, argument.help);
        }
        option->type_name(argument.value_name)->required(argument.required);
        if constexpr (std::is_same_v<T, int*>) option->check(CLI::Range(1, largest_count).description(""));
        // Or --set would swallow the study's name after it.
        if (argument.names.starts_with('-')) option->allow_extra_args(false);
      },
      argument.target);
}

int run(int argc, char** argv, Terminal& terminal) {
  static Session session;  // a signal may come at any time, even after the command
  std::vector<Command> commands = library_commands(session);
  commands.insert(commands.end() - 3, {plot_command(session), explore_command(session)});
  for (Command& command : commands) {
    command.with({{"--json", "", "Print the summary as one JSON object", &session.json},
                  {"--quiet", "", "No progress and no messages but errors", &session.quiet}});
  }
  CLI::App parser("Explores the weight space of small recurrent networks.", "weightscape");
  parser.set_version_flag("--version", "weightscape " WEIGHTSCAPE_VERSION);
  parser.footer(
      "Exit status: 0 done, 2 bad input, 75 stopped early and resumable, 1 any other failure.\n"
      "`weightscape COMMAND --help` describes a command.");
  parser.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* sub = parser.add_subcommand(command.name, command.summary)->footer(command.details);
    for (const Argument& argument : command.arguments) declare(*sub, argument);
  }
  if (argc > 1 && argv[1][0] != '-') command_named(commands, argv[1]);
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return parser.exit(error) == 0 ? 0 : bad_input;
  }
  const auto chosen = std::ranges::find_if(
      commands, [&](const Command& command) { return parser.got_subcommand(command.name); });
  if (chosen == commands.end()) {
    std::fputs(parser.help().c_str(), stderr);
    return bad_input;
  }

  Call& call = session.call.emplace(session);
  call.devices = session.devices;
  call.joins_ranks = true;
  const int rank = launcher_rank().value_or(0);
  if (!session.quiet && rank > 0)
    call.control.warn = [&](const std::string& message) {
      terminal.note(text("rank {}: {}", rank, message));
    };
  if (!session.quiet && rank == 0) {
    call.control.note = [&](const std::string& message) { terminal.note(message); };
    call.control.progress = [&](double done, double total, std::string_view unit) {
      terminal.progress(done, total, unit);
    };
  }
  stop_on_signals(call.control);
  const Report report = chosen->run();
  terminal.clear();
  const std::string summary = session.json ? report.as_json() : report.as_text();
  if (std::fputs(summary.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
    throw std::runtime_error("cannot write the summary to standard output");
  return report.exit_status;
}

}  // namespace
}  // namespace weightscape

int main(int argc, char** argv) {
  using namespace weightscape;
  use_spelling(flags);
  skip_hdf5_cleanup_at_exit();
  Terminal terminal;
  try {
    return run(argc, argv, terminal);
  } catch (const Stopped& stop) {
    terminal.note(stop.what());
    return resumable;
  } catch (const InputError& error) {
    terminal.note(std::string("error: ") + error.what());
    return bad_input;
  } catch (const std::bad_alloc&) {
    terminal.note("error: there is not enough memory for this job");
  } catch (const std::exception& error) {
    terminal.note(std::string("error: ") + error.what());
  }
  return failure;
}
