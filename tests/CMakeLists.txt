find_package(GTest REQUIRED)

include_directories(${CMAKE_CURRENT_SOURCE_DIR})
# Tests spend their time in the library and in test_support, and build faster so.
if(NOT MSVC)
  add_compile_options(-O1)
  set(suite_options -O0 -fno-sanitize=undefined)
endif()

# add_suite(NAME LIBRARY...): the program NAME_tests, of the folder's files. One whose name says
# posix or windows is for that system alone, and those that `left_out` matches can't be built here.
function(add_suite name)
  file(GLOB files CONFIGURE_DEPENDS ${name}/*.cpp)
  list(FILTER files EXCLUDE REGEX "(${left_out})_test\\.cpp$")
  add_executable(${name}_tests ${files})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gtest_main)
  target_compile_options(${name}_tests PRIVATE ${suite_options})
  allow_unity_build(${name}_tests)
endfunction()

if(WIN32)
  set(left_out "_posix|/png|/corpus")
else()
  set(left_out "_windows")
endif()
if(WIN32 AND CMAKE_SIZEOF_VOID_P EQUAL 4)
  message(STATUS "Tests that throw through the DLL: skipped, since no exception can leave a 32-bit one")
  string(APPEND left_out "|/job_queue|/listing")
endif()
if(NOT TARGET pixfuse_opencv)
  message(STATUS "OpenCV's tests: skipped, since it wasn't found")
  string(APPEND left_out "|/opencv")
endif()

add_library(test_support STATIC support/backend.cpp support/gpu.cpp support/pictures.cpp)
target_link_libraries(test_support PUBLIC pixfuse_internal GTest::gtest)
allow_unity_build(test_support)
add_suite(unit test_support)
add_suite(backends test_support)
add_suite(files test_support PkgConfig::heavy_codecs)
target_sources(files_tests PRIVATE support/sample_files.cpp)
target_compile_definitions(files_tests PRIVATE SOURCE="${PROJECT_SOURCE_DIR}")

# These see only the shared library, as a user's program does.
add_suite(interop pixfuse::pixfuse $<TARGET_NAME_IF_EXISTS:pixfuse_opencv>)
set(exports ${CMAKE_CURRENT_BINARY_DIR}/exports.txt)
add_custom_command(OUTPUT ${exports} DEPENDS pixfuse interop/list_exports.cmake
  COMMAND ${CMAKE_COMMAND} -DLIBRARY=$<TARGET_FILE:pixfuse> -DOUTPUT=${exports} -DNM=${CMAKE_NM}
          -DOBJDUMP=${CMAKE_OBJDUMP} -P ${CMAKE_CURRENT_SOURCE_DIR}/interop/list_exports.cmake)
target_sources(interop_tests PRIVATE ${exports})
target_compile_definitions(interop_tests PRIVATE EXPORTS="${exports}")
add_executable(reload interop/reload.c)
target_include_directories(reload PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(reload PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME reload COMMAND reload $<TARGET_FILE:pixfuse>)
set_tests_properties(reload PROPERTIES TIMEOUT 120)

include(${platform}.cmake)
