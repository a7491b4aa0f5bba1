// A model file's checksum, written from docs/model-file.md and sharing nothing with the library.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

namespace gprelm::test {

/// Makes the checksum right, so that a change to the file reaches the checks behind it.
inline void sign(std::string& bytes) {
  const std::string key = R"("checksum":")";
  const std::size_t found = bytes.find(key);
  if (found == std::string::npos || found + key.size() + 16 > bytes.size()) return;
  bytes.replace(found + key.size(), 16, 16, '0');
  std::uint64_t sum = 1;
  for (std::size_t at = 8; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(8, bytes.size() - at));
    sum = std::rotl((sum ^ word) * 0x9e3779b97f4a7c15ULL, 31);
  }
  bytes.replace(found + key.size(), 16, fmt::format("{:016x}", sum));
}

}  // namespace gprelm::test
