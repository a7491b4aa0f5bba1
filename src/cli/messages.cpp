#include "cli/messages.hpp"

#include <cstdio>

namespace gprelm::cli {

void note(std::string_view text) {
  std::fputs(fmt::format("note: {}\n", tables::printable(text)).c_str(), stderr);
}

void warn(std::string_view text) {
  std::fputs(fmt::format("warning: {}\n", tables::printable(text)).c_str(), stderr);
}

tables::Messages table_messages() {
  return tables::Messages(
      [](const tables::Note& given) { (given.warning ? warn : note)(given.text); });
}

}  // namespace gprelm::cli
