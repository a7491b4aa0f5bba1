#include "cli/parser.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>
#include <new>

#include "cli/messages.hpp"
#include "gprelm/version.h"

namespace gprelm::cli {
namespace {

constexpr int failure = 1;
constexpr int bad_usage = 2;

int report_error(std::string_view message, int status) {
  std::fputs(fmt::format("error: {}\n", tables::printable(message)).c_str(), stderr);
  return status;
}

// CLI11 reads `[a,b]` as a list, and gives `{}`, `%%` and `++` meanings too, which vary with its
// version. Each may be the name of a column or a file, so such an argument passes through CLI11
// with a mark at its end.
constexpr char mark = '\x1f';

std::string marked(std::string argument) {
  if (argument.ends_with(']') || argument.ends_with("{}") || argument.ends_with("%%") ||
      argument.ends_with("++") || argument.ends_with(mark)) {
    argument += mark;
  }
  return argument;
}

std::string unmarked(std::string value) {
  if (value.ends_with(mark)) value.pop_back();
  return value;
}

CLI::Option* add_list(CLI::App& command, const std::string& name, std::vector<std::string>& target,
                      const std::string& help) {
  const auto set = [&target](const std::vector<std::string>& values) {
    for (const std::string& value : values) target.push_back(unmarked(value));
  };
  return command.add_option_function<std::vector<std::string>>(name, set, help);
}

}  // namespace

void Group::flag(const std::string& name, bool& target, const std::string& help) const {
  command_->add_flag(name, target, help)->group(heading_);
}

void Group::texts(const std::string& name, const std::string& type,
                  std::vector<std::string>& target, const std::string& help) const {
  add_list(*command_, name, target, help)
      ->type_name(type)
      ->allow_extra_args(false)
      ->group(heading_);
}

void Group::files(const std::string& name, std::vector<std::string>& target,
                  const std::string& help) const {
  add_list(*command_, name, target, help)->type_name("")->required()->group(heading_);
}

std::vector<std::string> Group::given() const {
  std::vector<std::string> names;
  for (const CLI::Option* option : command_->get_options()) {
    if (option->get_group() == heading_ && option->count() > 0) names.push_back(option->get_name());
  }
  return names;
}

void Group::on_run(std::function<void()> run) const { command_->callback(std::move(run)); }

void Group::add(const std::string& name, const std::string& type, const std::string& help,
                const std::function<void(const std::string&)>& set) const {
  const auto checked = [name, set](const std::string& value) {
    const std::string given = unmarked(value);
    try {
      set(given);
    } catch (const std::invalid_argument& expected) {
      fail(Code::option, "{} {}: expected {}", name.substr(name.find(',') + 1), quote(given),
           expected.what());
    }
  };
  command_->add_option_function<std::string>(name, checked, help)
      ->type_name(type)
      ->required(required_)
      ->group(heading_);
}

Parser::Parser(const std::string& program, const std::string& description,
               const std::string& example)
    : app_(std::make_unique<CLI::App>(description, program)) {
  app_->set_version_flag("--version", program + " " GPRELM_VERSION_STRING);
  app_->require_subcommand(0, 1);
  app_->get_formatter()->column_width(33);
  app_->get_formatter()->label("SUBCOMMAND", "COMMAND");
  app_->get_formatter()->label("REQUIRED", "(required)");
  app_->footer(fmt::format("Example:\n{}\n`{} COMMAND --help` lists a command's options.", example,
                           program));
}

Parser::~Parser() = default;

Group Parser::command(const std::string& name, const std::string& description) {
  return {*app_->add_subcommand(name, description)->footer(std::string()), "Options"};
}

int Parser::run(int argc, char** argv) {
  try {
    return dispatch(argc, argv);
  } catch (const Error& error) {
    return report_error(error.what(), error.code() == Code::option ? bad_usage : failure);
  } catch (const std::bad_alloc&) {
    return report_error("out of memory; allow more, or ask for less with --memory or --threads",
                        failure);
  } catch (const std::exception& error) {
    return report_error(error.what(), failure);
  }
}

int Parser::dispatch(int argc, char** argv) {
  std::vector<std::string> last_first;
  for (int at = argc - 1; at > 0; --at) last_first.push_back(marked(argv[at]));
  try {
    app_->parse(last_first);
  } catch (const CLI::Success& request) {
    return app_->exit(request);
  } catch (const CLI::ParseError& error) {
    std::string reason = error.what();
    std::erase(reason, mark);
    const auto chosen = app_->get_subcommands();
    fail(Code::option, "{}; see `{} {}--help`", reason, app_->get_name(),
         chosen.empty() ? "" : chosen.front()->get_name() + ' ');
  }
  if (!app_->get_subcommands().empty()) return 0;
  std::fputs(app_->help().c_str(), stderr);
  return bad_usage;
}

}  // namespace gprelm::cli
