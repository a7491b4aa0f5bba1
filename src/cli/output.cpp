#include "cli/output.hpp"

#include <fmt/compile.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <new>
#include <system_error>

#include "cli/messages.hpp"
#include "cli/model_files.hpp"
#include "tables/read/spelling.hpp"

namespace gprelm::cli {
namespace {

std::atomic<int> waiting_signal = 0;

void print_bytes(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) != bytes.size() ||
      std::fflush(stdout) != 0) {
    fail(Code::file, "cannot write standard output: {}", std::generic_category().message(errno));
  }
}

}  // namespace

DeferredStop::DeferredStop() {
  struct sigaction defer {};
  defer.sa_handler = [](int signal) { waiting_signal = signal; };
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &earlier_[i]);
    if (earlier_[i].sa_handler != SIG_IGN) sigaction(signals[i], &defer, nullptr);
  }
}

DeferredStop::~DeferredStop() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &earlier_[i], nullptr);
  if (waiting_signal != 0) std::raise(waiting_signal);
}

void DeferredStop::check() {
  if (waiting_signal != 0) fail(Code::cancelled, "interrupted");
}

Output::Output(const std::string& path) {
  if (path == "-") return;
  refuse_to_replace_model(path);
  stop_.emplace();
  file_.emplace(path);
  if (!tables::lowercase(path).ends_with(".gz")) return;
  constexpr int gzip_window = MAX_WBITS + 16;
  if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, gzip_window, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  deflating_.reset(&stream_);
}

void Output::write(double value, char after) {
  std::array<char, 32> text{};
  char* end = fmt::format_to(text.data(), FMT_COMPILE("{}{}"), value, after);
  write({text.data(), end});
}

void Output::flush() {
  DeferredStop::check();
  if (deflating_) {
    compress(Z_NO_FLUSH);
  } else if (file_) {
    file_->write(pending_);
  } else {
    // A name or a label must reach a file or a pipe as it is, but must not command a terminal.
    // Each `write` is of whole characters.
    isatty(STDOUT_FILENO) == 1 ? print(pending_) : print_bytes(pending_);
  }
  pending_.clear();
}

void Output::commit() {
  flush();
  if (deflating_) compress(Z_FINISH);
  if (file_) file_->commit();
}

void Output::compress(int mode) {
  std::array<char, block> packed{};
  stream_.next_in = reinterpret_cast<Bytef*>(pending_.data());
  stream_.avail_in = pending_.size();
  do {
    stream_.next_out = reinterpret_cast<Bytef*>(packed.data());
    stream_.avail_out = packed.size();
    deflate(&stream_, mode);
    file_->write({packed.data(), packed.size() - stream_.avail_out});
  } while (stream_.avail_out == 0);
}

void print(std::string_view text) { print_bytes(tables::printable(text)); }

void refuse_to_overwrite(const std::string& output, std::span<const std::string> inputs) {
  std::error_code absent;
  if (output == "-" || !std::filesystem::is_regular_file(output, absent)) return;
  for (const std::string& input : inputs) {
    if (std::filesystem::equivalent(output, input == "-" ? "/dev/stdin" : input, absent)) {
      fail(Code::option, "-o {} would overwrite a file that is being read; choose another name",
           output);
    }
  }
}

void check_writable(const std::string& path) {
  std::error_code absent;
  // A pipe's reader would take the trial for the end.
  if (std::filesystem::is_fifo(path, absent)) return;
  const DeferredStop stop;
  const detail::AtomicFile trial(path);
}

bool has_extension(std::string_view path, std::string_view extension) {
  std::string name = tables::lowercase(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(extension);
}

std::string csv_field(std::string_view text) {
  constexpr auto npos = std::string_view::npos;
  const std::optional<double> number = tables::to_number(text);
  const bool formula = tables::trimmed(text).find_first_of("=+-@\t\r\n") == 0 &&
                       !(number && std::isfinite(*number)) && text.find_first_not_of("+-") != npos;
  const bool quoted = text.find_first_of(",;\t\"\r\n") != npos || tables::trimmed(text) != text;
  std::string field = formula ? "'" : "";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return quoted ? '"' + field + '"' : field;
}

}  // namespace gprelm::cli
