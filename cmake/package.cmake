# What lets other projects find an installed gprelm, and cpack's archives. Every path is relative,
# so the prefix can be moved.

include(CMakePackageConfigHelpers)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gprelm)
install(EXPORT gprelm NAMESPACE gprelm:: FILE gprelm-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(gprelm-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gprelm-config-version.cmake DESTINATION ${config_folder})

set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_PREFIX BASE_DIRECTORY ${pc_folder} OUTPUT_VARIABLE pc_to_prefix)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pc_folder}
  OUTPUT_VARIABLE pc_to_include)
configure_file(cmake/gprelm.pc.in gprelm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gprelm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY third-party-licenses DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/gprelm)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  # A .deb names the packages that it needs, so it can be made only from Debian's libraries.
  find_program(GPRELM_SHLIBDEPS dpkg-shlibdeps)
  if(GPRELM_SHLIBDEPS AND hwy_DIR MATCHES "^/(usr/)?lib/")
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_FILE_NAME gprelm-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The gprelm maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "Closed-form regression and classification with error bars.
This package holds the command line, the library, and its C and C++ headers.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

  # The module is loaded only for a GPU, so NVIDIA's libraries must not become dependencies. Lines
  # in a shlibs file that name no package see to that.
  set(shlibs ${PROJECT_BINARY_DIR}/shlibs.local)
  file(WRITE ${shlibs} "")
  foreach(version RANGE 11 19)
    file(APPEND ${shlibs} "libcublas ${version}\nlibcusolver ${version}\n")
  endforeach()
  set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_BINARY_DIR}/shlibdeps.cmake)
  file(WRITE ${CPACK_PROJECT_CONFIG_FILE} "set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps [[-L${shlibs}]])")
  include(CPack)
endif()
