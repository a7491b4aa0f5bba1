# gprelm_fuzzer(NAME LIBRARY...) makes gprelm_fuzz_NAME from NAME.cpp. Without GPRELM_FUZZ the
# target is only declared, so that the linter knows how to compile it.
function(gprelm_fuzzer name)
  if(GPRELM_FUZZ)
    add_executable(gprelm_fuzz_${name} ${name}.cpp)
    target_link_options(gprelm_fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(gprelm_fuzz_${name} OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  endif()
  target_link_libraries(gprelm_fuzz_${name} PRIVATE ${ARGN})
endfunction()

gprelm_fuzzer(model gprelm gprelm_common)
gprelm_fuzzer(table gprelm_tables)
