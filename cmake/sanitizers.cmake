# Instruments the whole build for GPRELM_SANITIZER. The presets `asan` and `tsan` use it.

if(GPRELM_SANITIZER STREQUAL address)
  # UBSan's checks at every dereference are slow to compile. A null pointer still faults.
  set(flags -fsanitize=address,undefined,float-cast-overflow -fno-sanitize=null,alignment,vptr
    -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
elseif(GPRELM_SANITIZER STREQUAL thread)
  set(flags -fsanitize=thread)
else()
  message(FATAL_ERROR "GPRELM_SANITIZER is ${GPRELM_SANITIZER}; use address or thread")
endif()
add_compile_options(${flags} -Og -g1)
add_link_options(${flags})
