// A grid's threads as fibers. Blocks run one after another.

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdlib>
#include <utility>
#include <vector>

#include "machine.hpp"

namespace cuda_double {
namespace {

using boost::context::fiber;
constexpr unsigned warp_size = 32;

enum class State { ready, at_shuffle, at_barrier, done };

struct Thread {
  fiber self;
  fiber scheduler;
  State state = State::ready;
  double offered = 0;
  int distance = 0;
  double received = 0;
};

Position here;
Thread* running = nullptr;
const bool reversed = std::getenv("GPRELM_DOUBLE_REVERSE") != nullptr;

unsigned in_order(unsigned step, unsigned count) { return reversed ? count - 1 - step : step; }

/// Only a thread with a fiber can pause.
Thread& pausing_thread() {
  if (running == nullptr) die("some of a warp missed a barrier or shuffle");
  return *running;
}

void pause(State state) {
  Thread& thread = pausing_thread();
  thread.state = state;
  thread.scheduler = std::move(thread.scheduler).resume();
}

fiber start(Thread& thread, const std::function<void()>& body) {
  static const boost::context::pooled_fixedsize_stack stacks(std::size_t{64} * 1024);
  return {std::allocator_arg, boost::context::pooled_fixedsize_stack(stacks),
          [&](fiber&& scheduler) {
            thread.scheduler = std::move(scheduler);
            body();
            thread.state = State::done;
            return std::move(thread.scheduler);
          }};
}

/// Runs a warp until all of it is at a barrier or done, and says which.
State run_warp(Thread* warp, unsigned first, const std::function<void()>& body) {
  for (;;) {
    for (unsigned step = 0; step < warp_size; ++step) {
      Thread& thread = warp[in_order(step, warp_size)];
      here.thread.x = first + in_order(step, warp_size);
      if (thread.state == State::ready) {
        // If the first thread ended without a pause, so must the others, and they need no fibers.
        if (warp[in_order(0, warp_size)].state == State::done) {
          body();
          thread.state = State::done;
          continue;
        }
        thread.self = start(thread, body);
      }
      running = &thread;
      thread.self = std::move(thread.self).resume();
      running = nullptr;
    }
    const State state = warp[0].state;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if (warp[lane].state != state) die("some of a warp missed a barrier or shuffle");
      warp[lane].received = warp[(lane ^ warp[lane].distance) % warp_size].offered;
    }
    if (state != State::at_shuffle) return state;
  }
}

void run_block(std::vector<Thread>& threads, const std::function<void()>& body) {
  for (Thread& thread : threads) thread.state = State::ready;
  const auto warps = static_cast<unsigned>(threads.size() / warp_size);
  for (unsigned done = 0; done < warps;) {
    for (unsigned step = 0; step < warps; ++step) {
      const unsigned first = in_order(step, warps) * warp_size;
      if (run_warp(&threads[first], first, body) == State::done) ++done;
    }
    if (done != 0 && done != warps) die("some of a block missed a barrier");
  }
}

}  // namespace

const Position& position() { return here; }

void block_barrier() { pause(State::at_barrier); }

double shuffle_xor(double value, int distance) {
  Thread& thread = pausing_thread();
  thread.offered = value;
  thread.distance = distance;
  pause(State::at_shuffle);
  return thread.received;
}

void launch(unsigned blocks, unsigned threads, cudaStream_t stream, std::function<void()> thread) {
  if (blocks == 0 || blocks > 0x7fffffffU || threads == 0 || threads > 1024 ||
      threads % warp_size != 0) {
    die("a launch needs 1 to 2^31 - 1 blocks of whole warps, at most 1,024 threads each");
  }
  if (launch_fails()) return;
  enqueue(stream, [blocks, threads, body = std::move(thread)] {
    here = {.thread = {}, .block = {}, .block_size = dim3(threads), .grid_size = dim3(blocks)};
    std::vector<Thread> block(threads);
    for (unsigned step = 0; step < blocks; ++step) {
      here.block.x = in_order(step, blocks);
      run_block(block, body);
    }
  });
}

}  // namespace cuda_double
