# Another project's build. It finds an installed gprelm, or builds the sources in SUBDIRECTORY or
# FETCH.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGE})

if(SUBDIRECTORY)
  add_subdirectory(${SUBDIRECTORY} gprelm)
elseif(FETCH)
  include(FetchContent)
  FetchContent_Declare(gprelm SOURCE_DIR ${FETCH})
  FetchContent_MakeAvailable(gprelm)
else()
  find_package(gprelm 0.1 REQUIRED)
endif()

enable_testing()
add_executable(app $<IF:$<STREQUAL:${LANGUAGE},C>,app.c,app.cpp>)
target_link_libraries(app PRIVATE gprelm::gprelm)
