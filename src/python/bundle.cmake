# Runs at installation. Leaves one plain file in gprelm/lib for the library `built` and for each
# library that it needs, under the name that the loader asks for: a wheel cannot hold links.

set(folder "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/gprelm/lib")
cmake_path(GET built FILENAME versioned)
file(RENAME "${folder}/${versioned}" "${folder}/${soname}")
if(manylinux)
  # conda's compiler adds its environment to every run path, where a user's loader would look first.
  file(GLOB binaries "${folder}/*" "${folder}/../bin/*" "${folder}/../_core.*.so")
  foreach(binary IN LISTS binaries)
    execute_process(COMMAND patchelf --print-rpath ${binary} OUTPUT_VARIABLE path)
    string(REGEX MATCH "[$]ORIGIN[^:\n]*" path "${path}")
    execute_process(COMMAND patchelf --set-rpath ${path} ${binary} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  return() # auditwheel copies any other library, under a name that clashes with no other package's.
endif()

# Every Linux has the C and C++ run-time libraries.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES "${built}" RESOLVED_DEPENDENCIES_VAR needed
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
foreach(link IN LISTS needed)
  cmake_path(GET link FILENAME name)
  file(COPY_FILE "${link}" "${folder}/${name}" ONLY_IF_DIFFERENT)
endforeach()
