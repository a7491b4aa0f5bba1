// Commands and their options. Only parser.cpp includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace CLI {
class App;
}

namespace gprelm::cli {

/// Adds options to a command, under one heading of its help. A name without dashes is positional.
/// Each target must last until the command has run.
class Group {
 public:
  Group(CLI::App& command, std::string heading)
      : command_(&command), heading_(std::move(heading)) {}

  /// Another heading of the same command.
  [[nodiscard]] Group under(std::string heading) const { return {*command_, std::move(heading)}; }

  /// The same heading, for options that must be given.
  [[nodiscard]] Group required() const {
    Group group = *this;
    group.required_ = true;
    return group;
  }

  /// `parse` throws `std::invalid_argument`, which says what it expected.
  template <class T, class Parse>
  void value(const std::string& name, const std::string& type, T& target, const Parse& parse,
             const std::string& help) const {
    add(name, type, help,
        [&target, copy = parse](const std::string& text) { target = copy(text); });
  }

  template <class T>
  void text(const std::string& name, const std::string& type, T& target,
            const std::string& help) const {
    add(name, type, help, [&target](const std::string& given) {
      if (given.empty()) throw std::invalid_argument("a name");
      target = given;
    });
  }

  template <class Value, class T>
  void choice(const std::string& name, T& target,
              const std::vector<std::pair<std::string, Value>>& choices,
              const std::string& help) const {
    std::string type;
    for (const auto& [word, meaning] : choices) type += (type.empty() ? "" : "|") + word;
    add(name, type, help, [&target, choices, type](const std::string& given) {
      for (const auto& [word, meaning] : choices) {
        if (word != given) continue;
        target = meaning;
        return;
      }
      throw std::invalid_argument(type);
    });
  }

  void flag(const std::string& name, bool& target, const std::string& help) const;

  /// An option that may be given again, with one value each time.
  void texts(const std::string& name, const std::string& type, std::vector<std::string>& target,
             const std::string& help) const;
  void columns(const std::string& name, std::vector<std::string>& target,
               const std::string& help) const {
    texts(name, "COLUMN", target, help);
  }

  /// All the remaining positional arguments; at least one.
  void files(const std::string& name, std::vector<std::string>& target,
             const std::string& help) const;

  /// After parsing: the names of the options under this heading that were given.
  [[nodiscard]] std::vector<std::string> given() const;

  /// What the command does once its options are read.
  void on_run(std::function<void()> run) const;

 private:
  void add(const std::string& name, const std::string& type, const std::string& help,
           const std::function<void(const std::string&)>& set) const;

  CLI::App* command_;
  std::string heading_;
  bool required_ = false;
};

class Parser {
 public:
  Parser(const std::string& program, const std::string& description, const std::string& example);
  ~Parser();
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;

  /// Adds a command, and returns its first heading.
  Group command(const std::string& name, const std::string& description);

  /// Runs the command that the arguments name. Reports any failure on standard error, and returns
  /// the exit status.
  int run(int argc, char** argv);

 private:
  int dispatch(int argc, char** argv);

  std::unique_ptr<CLI::App> app_;
};

}  // namespace gprelm::cli
