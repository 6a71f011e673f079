cmake_minimum_required(VERSION 3.25)
project(pixfuse VERSION 0.1.0 LANGUAGES CXX)

option(PIXFUSE_BUILD_TESTS "Build the tests" OFF)
option(PIXFUSE_BUILD_BENCHMARKS "Build the benchmarks, which need OpenCV" OFF)
option(PIXFUSE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)
set(PIXFUSE_SANITIZERS "" CACHE STRING "What to pass to -fsanitize, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

if(PIXFUSE_SANITIZERS)
  add_compile_options(-fsanitize=${PIXFUSE_SANITIZERS} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PIXFUSE_SANITIZERS})
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
include(cmake/highway.cmake)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow
                    $<$<BOOL:${PIXFUSE_WARNINGS_AS_ERRORS}>:-Werror>)
# A fused multiply-add rounds once where the other devices round twice.
add_compile_options(-ffp-contract=off)

add_subdirectory(src)
add_subdirectory(apps/cli)
add_subdirectory(apps/reference_page)
add_subdirectory(examples)
if(PIXFUSE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PIXFUSE_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
