// GoogleTest's `main`, except that a filter which matches no test is an error. Otherwise a test
// that was renamed would silently drop out of every run that names it.

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <iostream>
#include <sstream>
#include <string>

namespace {

bool matches_a_test(const std::string& pattern) {
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  for (int s = 0; s < all.total_test_suite_count(); ++s) {
    const testing::TestSuite& suite = *all.GetTestSuite(s);
    for (int t = 0; t < suite.total_test_count(); ++t) {
      const std::string name = std::string(suite.name()) + '.' + suite.GetTestInfo(t)->name();
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace

int main(int count, char** arguments) {
  testing::InitGoogleTest(&count, arguments);
  const std::string filter = GTEST_FLAG_GET(filter);
  // What follows a minus sign is left out, so it need not exist.
  std::istringstream wanted(filter.substr(0, filter.find('-')));
  for (std::string pattern; std::getline(wanted, pattern, ':');) {
    if (matches_a_test(pattern)) continue;
    std::cerr << "No test matches " << pattern << '\n';
    return 1;
  }
  return RUN_ALL_TESTS();
}
