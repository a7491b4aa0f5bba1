#include "cpu/blas.hpp"

#include <semaphore.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <string_view>

#include "base/fail.hpp"

// The Fortran interface is the one that every BLAS has. Each character argument has a hidden
// length. NOLINTBEGIN(readability-identifier-naming, readability-named-parameter)
extern "C" {
using Length = std::size_t;
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*, Length, Length);
void dsyrk_(const char*, const char*, const int*, const int*, const double*, const double*,
            const int*, const double*, double*, const int*, Length, Length);
void dtrsm_(const char*, const char*, const char*, const char*, const int*, const int*,
            const double*, const double*, const int*, double*, const int*, Length, Length, Length,
            Length);
void dpotrf_(const char*, const int*, double*, const int*, int*, Length);
void dpotrs_(const char*, const int*, const int*, const double*, const int*, double*, const int*,
             int*, Length);
void dgemv_(const char*, const int*, const int*, const double*, const double*, const int*,
            const double*, const int*, const double*, double*, const int*, Length);
void dtrsv_(const char*, const char*, const char*, const int*, const double*, const int*, double*,
            const int*, Length, Length, Length);
void dsyevd_(const char*, const char*, const int*, double*, const int*, double*, double*,
             const int*, int*, const int*, int*, Length, Length);
void dsyevd_2stage_(const char*, const char*, const int*, double*, const int*, double*, double*,
                    const int*, int*, const int*, int*, Length, Length);
void dgesdd_(const char*, const int*, const int*, double*, const int*, double*, double*, const int*,
             double*, const int*, double*, const int*, int*, int*, Length);
void dgeqrt3_(const int*, const int*, double*, const int*, double*, const int*, int*);
void dlarfb_(const char*, const char*, const char*, const char*, const int*, const int*, const int*,
             const double*, const int*, const double*, const int*, double*, const int*, double*,
             const int*, Length, Length, Length, Length);
#ifdef GPRELM_OPENBLAS
void openblas_set_num_threads(int);
int blas_thread_shutdown_();
char* openblas_get_config();
char* openblas_get_corename();
#endif
}
// NOLINTEND(readability-identifier-naming, readability-named-parameter)

namespace gprelm::detail::blas {
namespace {

/// A size narrowed to Fortran's integer, passed by address.
class Size {
 public:
  explicit Size(Index size) : value_(static_cast<int>(size)) {
    if (size > std::numeric_limits<int>::max()) {
      fail(Code::memory, "a matrix side of {} is more than BLAS can index", size);
    }
  }
  operator const int*() const { return &value_; }  // NOLINT(*-explicit-*)

 private:
  int value_;
};

Size leading(ConstMatrix a) { return Size(std::max<Index>(a.stride, 1)); }
const char* letter(Op op) { return op == Op::plain ? "N" : "T"; }
Size depth(Op op, ConstMatrix a) { return Size(op == Op::plain ? a.cols : a.rows); }

void check(int info, const char* routine) {
  if (info < 0) fail(Code::numerical, "{} rejected its argument {}", routine, -info);
}

/// Makes OpenBLAS single-threaded for good, and returns how many threads may call it at once. It
/// has two working buffers for each of its MAX_THREADS, and release 0.3.21 crashes past that.
unsigned start_library() {
#ifdef GPRELM_OPENBLAS
  openblas_set_num_threads(1);
  blas_thread_shutdown_();  // Its idle threads hold buffers too.
  constexpr std::string_view key = "MAX_THREADS=";
  const char* found = std::strstr(openblas_get_config(), key.data());  // NOLINT(*-stringview-*)
  return found == nullptr ? 1 : 2 * std::strtoul(found + key.size(), nullptr, 10) - 1;
#else
  return SEM_VALUE_MAX;
#endif
}

/// Held for the length of a call into the library.
class Turn {
 public:
  Turn() {
    while (sem_wait(turns()) != 0) {  // A signal came.
    }
  }
  ~Turn() { sem_post(turns()); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

 private:
  static sem_t* turns() {
    static sem_t semaphore;
    [[maybe_unused]] static const int status = sem_init(&semaphore, 0, start_library());
    return &semaphore;
  }
};

/// Runs call(work, size, info) once to learn the size of its workspace, and once with it.
template <class Call>
void with_workspace(const char* routine, const Call& call) {
  const Turn turn;
  int info = 0;
  double size = 0;
  call(&size, Size(-1), &info);
  check(info, routine);
  std::vector<double> work(static_cast<std::size_t>(size));
  call(work.data(), Size(std::ssize(work)), &info);
  if (info != 0) fail(Code::numerical, "{} failed with info {}", routine, info);
}

void trsm(const char* side, Op op, ConstMatrix factor, Matrix b) {
  const double one = 1;
  const Turn turn;
  if (*side == 'L' && b.cols == 1) {
    return dtrsv_("L", letter(op), "N", Size(b.rows), factor.data, leading(factor), b.data, Size(1),
                  1, 1, 1);
  }
  dtrsm_(side, "L", letter(op), "N", Size(b.rows), Size(b.cols), &one, factor.data, leading(factor),
         b.data, leading(b), 1, 1, 1, 1);
}

}  // namespace

#ifdef GPRELM_OPENBLAS
void initialize() { [[maybe_unused]] static const bool done = (openblas_set_num_threads(1), true); }

std::string describe() {
  static const std::string text = [] {
    const Turn turn;  // The configuration lies in one buffer, which starting the library fills too.
    const std::string config = openblas_get_config();  // "OpenBLAS VERSION FLAGS..."
    return fmt::format("{} with its {} kernel",
                       config.substr(0, config.find(' ', config.find(' ') + 1)),
                       openblas_get_corename());
  }();
  return text;
}
#else
std::string describe() { return "the BLAS named by GPRELM_BLAS_LIBRARIES"; }
#endif

void gemm(double alpha, Op op_a, ConstMatrix a, Op op_b, ConstMatrix b, double keep, Matrix c) {
  const Turn turn;
  // For one column GEMM would spend most of its time packing `a`.
  if (c.cols == 1 && op_b == Op::plain && !a.empty()) {
    if (keep == 0) std::fill_n(c.data, c.rows, 0.0);  // Some releases would keep a NaN.
    return dgemv_(letter(op_a), Size(a.rows), Size(a.cols), &alpha, a.data, leading(a), b.data,
                  Size(1), &keep, c.data, Size(1), 1);
  }
  dgemm_(letter(op_a), letter(op_b), Size(c.rows), Size(c.cols), depth(op_a, a), &alpha, a.data,
         leading(a), b.data, leading(b), &keep, c.data, leading(c), 1, 1);
}

void syrk(double alpha, Op op, ConstMatrix a, double keep, Matrix c) {
  const Turn turn;
  dsyrk_("L", letter(op), Size(c.rows), depth(op, a), &alpha, a.data, leading(a), &keep, c.data,
         leading(c), 1, 1);
}

void trsm_left(Op op, ConstMatrix factor, Matrix b) { trsm("L", op, factor, b); }
void trsm_right(ConstMatrix factor, Matrix b) { trsm("R", Op::transposed, factor, b); }

bool potrf(Matrix a) {
  int info = 0;
  const Turn turn;
  dpotrf_("L", Size(a.rows), a.data, leading(a), &info, 1);
  check(info, "dpotrf");
  // OpenBLAS reports success on NaN.
  for (Index i = 0; i < a.rows; ++i) {
    if (!std::isfinite(a(i, i))) return false;
  }
  return info == 0;
}

void potrs(ConstMatrix factor, Matrix b) {
  if (b.cols == 1) {
    trsm_left(Op::plain, factor, b);
    return trsm_left(Op::transposed, factor, b);
  }
  int info = 0;
  const Turn turn;
  dpotrs_("L", Size(b.rows), Size(b.cols), factor.data, leading(factor), b.data, leading(b), &info,
          1);
  check(info, "dpotrs");
}

std::vector<double> syevd(Matrix a, bool vectors) {
  std::vector<double> values(static_cast<std::size_t>(a.rows));
  std::vector<int> integers(static_cast<std::size_t>(5 * a.rows + 3));
  // The two-stage reduction runs at GEMM's rate, but gives no vectors.
  const auto routine = vectors || a.rows < 1024 ? dsyevd_ : dsyevd_2stage_;
  with_workspace("dsyevd", [&](double* work, Size size, int* info) {
    routine(vectors ? "V" : "N", "L", Size(a.rows), a.data, leading(a), values.data(), work, size,
            integers.data(), Size(std::ssize(integers)), info, 1, 1);
  });
  return values;
}

std::vector<double> gesdd(Matrix a, Matrix u, Matrix vt) {
  std::vector<double> values(static_cast<std::size_t>(a.cols));
  std::vector<int> integers(8 * values.size());
  with_workspace("dgesdd", [&](double* work, Size size, int* info) {
    dgesdd_("S", Size(a.rows), Size(a.cols), a.data, leading(a), values.data(), u.data, leading(u),
            vt.data, leading(vt), work, size, integers.data(), info, 1);
  });
  return values;
}

void geqrt(Matrix panel, Matrix t) {
  int info = 0;
  const Turn turn;
  dgeqrt3_(Size(panel.rows), Size(panel.cols), panel.data, leading(panel), t.data, leading(t),
           &info);
  check(info, "dgeqrt3");
}

void larfb(ConstMatrix panel, ConstMatrix t, Matrix c) {
  HostMatrix work(c.cols, panel.cols);
  const Turn turn;
  dlarfb_("L", "T", "F", "C", Size(c.rows), Size(c.cols), Size(panel.cols), panel.data,
          leading(panel), t.data, leading(t), c.data, leading(c), work.values.data(),
          leading(work.view()), 1, 1, 1, 1);
}

}  // namespace gprelm::detail::blas
