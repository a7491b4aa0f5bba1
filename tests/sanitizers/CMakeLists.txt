# Built and run as the other tests are, a program with a fault must be stopped.

add_executable(gprelm_faults faults.cpp)
target_link_libraries(gprelm_faults PRIVATE Threads::Threads)

function(expect_report fault report)
  add_test(NAME sanitizer.catches_${fault}
    COMMAND sh -c "$0 $1 2>&1; echo status $?" $<TARGET_FILE:gprelm_faults> ${fault})
  set_tests_properties(sanitizer.catches_${fault} PROPERTIES
    PASS_REGULAR_EXPRESSION "${report}.*status 86")
endfunction()

if(GPRELM_SANITIZER STREQUAL address)
  expect_report(overrun heap-buffer-overflow)
  expect_report(overflow "signed integer overflow")
elseif(GPRELM_SANITIZER STREQUAL thread)
  expect_report(race "data race")
endif()
