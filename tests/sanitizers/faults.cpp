// Commits the fault that its argument names.

#include <limits>
#include <string_view>
#include <thread>
#include <vector>

int main(int count, char** arguments) {
  const std::string_view fault = arguments[count - 1];
  std::vector<int> values(count);
  volatile int* const first = values.data();
  if (fault == "overrun") first[count] = 1;
  if (fault == "overflow") *first = std::numeric_limits<int>::max() - 1 + count;
  if (fault == "race") {
    const std::jthread other([first] { *first = 1; });
    *first = 2;
  }
}
