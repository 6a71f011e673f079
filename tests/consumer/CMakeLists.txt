# A user's project, which scripts/test-install copies out of the checkout, with two of the examples
# and the manual's two blocks of CMake.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

if(NOT C_ONLY)
  enable_language(CXX)
endif()
add_executable(app png_to_gray.c)
set_target_properties(app PROPERTIES OUTPUT_NAME png_to_gray)
if(FETCH)
  include(fetch.cmake)
else()
  include(find.cmake)
  # A project that was written for an older release still finds this one.
  find_package(pixfuse 0.3 REQUIRED)
endif()

if(NOT C_ONLY)
  add_executable(soften soften.cpp)
  target_link_libraries(soften PRIVATE pixfuse::pixfuse)
endif()
