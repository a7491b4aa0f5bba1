#pragma once

#include <atomic>
#include <memory>

namespace gprelm::detail {

/// A value that is worked out when it is first needed, and then read without a lock. Threads that
/// race may each work it out. A copy starts without it, since the owner's copy may be changed.
template <class Value>
class Lazy {
 public:
  Lazy() = default;
  Lazy(const Lazy& /*other*/) {}
  Lazy& operator=(const Lazy& /*other*/) {  // NOLINT(*-self-assignment, cert-oop54-cpp)
    delete value_.exchange(nullptr);
    return *this;
  }
  ~Lazy() { delete value_.load(); }

  template <class Make>
  const Value& get(const Make& make) const {
    const Value* known = value_;
    if (known != nullptr) return *known;
    auto made = std::make_unique<const Value>(make());
    return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

 private:
  mutable std::atomic<const Value*> value_ = nullptr;
};

}  // namespace gprelm::detail
