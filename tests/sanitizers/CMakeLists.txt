# The suites under AddressSanitizer with UBSan, and their threaded tests under ThreadSanitizer.

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests_folder)
include(copies.cmake)

# UBSan's checks at every dereference are slow to compile. A null pointer still faults.
set(asan_flags -Og -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined,float-cast-overflow
  -fno-sanitize=null,alignment,vptr -fno-sanitize-recover=all)
set(tsan_flags -Og -fsanitize=thread)

# The vector kernels are many times slower unless their tiles stay in registers. They keep the checks
# of heap memory and of arithmetic. To ThreadSanitizer the matrix products are as opaque as BLAS's.
set(kernel_flags -O2 -U_GLIBCXX_ASSERTIONS -fno-sanitize-address-use-after-scope
  -fno-sanitize=pointer-overflow,object-size)
set(cpu ${PROJECT_SOURCE_DIR}/kernels/cpu)
set_property(SOURCE ${cpu}/features.cpp PROPERTY COMPILE_OPTIONS ${kernel_flags})
set_property(SOURCE ${cpu}/panel_cholesky.cpp ${cpu}/rounding.cpp ${cpu}/tables.cpp
  PROPERTY COMPILE_OPTIONS ${kernel_flags} -ffp-contract=off)
set_property(SOURCE ${cpu}/panels.cpp ${cpu}/whole_syrk.cpp
  PROPERTY COMPILE_OPTIONS ${kernel_flags} -fno-sanitize=thread)

# A report gives a status that no test expects of the command line.
set(environment OPENBLAS_NUM_THREADS=1 GPRELM_REQUIRE_GPU=0
  ASAN_OPTIONS=exitcode=86:allocator_may_return_null=1
  UBSAN_OPTIONS=exitcode=86:print_stacktrace=1
  TSAN_OPTIONS=exitcode=86:halt_on_error=1)

# Runs the tests of `program` that match `filter`, shared out among `shards` processes.
function(add_sanitized_test kind name program filter shards)
  add_copy(${program} ${kind})
  foreach(number RANGE 1 ${shards})
    math(EXPR index "${number} - 1")
    add_test(NAME ${kind}.${name}.${number} COMMAND ${program}_${kind} --gtest_filter=${filter})
    set_tests_properties(${kind}.${name}.${number} PROPERTIES COST 50
      ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}"
      ENVIRONMENT_MODIFICATION GPRELM_DATA_DIR=unset:
      FAIL_REGULAR_EXPRESSION "Running 0 tests")
  endforeach()
endfunction()

# This one is slow, and tests OpenBLAS, which is not instrumented.
set(left_out *cuda:Concurrency.MoreThreadsThanOpenBlasHasBuffers)
add_sanitized_test(asan library gprelm_tests "-${left_out}" 3)
add_sanitized_test(asan cli gprelm_cli_tests "-Mpi.*" 2)
add_copy(gprelm_cli asan)
add_dependencies(gprelm_cli_tests_asan gprelm_cli_asan)
add_sanitized_test(tsan library gprelm_tests "Concurrency.*:Operations.*:Fast.Neither*:VectorTargets.TheCholesky*:Validating.*:CrossValidation.*-${left_out}" 1)

# Built and run as the copies above are, a program with a fault must be stopped.
add_executable(gprelm_faults EXCLUDE_FROM_ALL faults.cpp)
function(expect_report kind fault report)
  add_copy(gprelm_faults ${kind})
  add_test(NAME ${kind}.catches_${fault}
    COMMAND sh -c "$0 $1 2>&1; echo status $?" $<TARGET_FILE:gprelm_faults_${kind}> ${fault})
  set_tests_properties(${kind}.catches_${fault} PROPERTIES
    ENVIRONMENT "${environment}" PASS_REGULAR_EXPRESSION "${report}.*status 86")
endfunction()
expect_report(asan overrun heap-buffer-overflow)
expect_report(asan overflow "signed integer overflow")
expect_report(tsan race "data race")
