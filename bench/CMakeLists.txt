find_package(benchmark REQUIRED)

# Only calls are timed here, and this builds faster.
if(NOT MSVC)
  add_compile_options(-O1)
endif()

add_library(bench_report STATIC report.cpp)
target_link_libraries(bench_report PUBLIC pixfuse_internal benchmark::benchmark)

add_executable(cpu_bench cpu_bench.cpp opencv_filters.cpp)
target_link_libraries(cpu_bench PRIVATE bench_report pixfuse_opencv)

foreach(name transfer_bench png_bench)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE bench_report)
endforeach()

find_package(OpenGL QUIET COMPONENTS OpenGL EGL)
if(TARGET OpenGL::EGL)
  add_executable(texture_bench texture_bench.cpp)
  target_include_directories(texture_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(texture_bench PRIVATE bench_report OpenGL::OpenGL OpenGL::EGL)
endif()

set(cuda_hints ${PIXFUSE_CUDA_ROOT} ENV CUDA_HOME /usr/local/cuda)
set(cuda_folders targets/x86_64-linux targets/sbsa-linux .)
list(TRANSFORM cuda_folders APPEND /include OUTPUT_VARIABLE include_folders)
list(TRANSFORM cuda_folders APPEND /lib OUTPUT_VARIABLE library_folders)
find_path(NPP_INCLUDE_DIR npp.h HINTS ${cuda_hints} PATH_SUFFIXES ${include_folders})
find_path(CUDART_INCLUDE_DIR cuda_runtime_api.h HINTS ${cuda_hints} PATH_SUFFIXES ${include_folders})
if(NOT NPP_INCLUDE_DIR OR NOT CUDART_INCLUDE_DIR)
  message(STATUS "gpu_bench and batch_bench: skipped, since NPP wasn't found; set PIXFUSE_CUDA_ROOT")
  return()
endif()

add_library(bench_rig STATIC rig.cpp)
target_include_directories(bench_rig SYSTEM PUBLIC ${NPP_INCLUDE_DIR} ${CUDART_INCLUDE_DIR})
target_link_libraries(bench_rig PUBLIC bench_report)
foreach(name nppicc nppidei nppif nppig nppim nppist nppitc nppc cudart_static)
  find_library(CUDA_${name} ${name} HINTS ${cuda_hints} PATH_SUFFIXES ${library_folders} lib64 REQUIRED)
  target_link_libraries(bench_rig PUBLIC ${CUDA_${name}})
endforeach()

add_executable(gpu_bench gpu_bench.cpp npp_filters.cpp npp_peer.cpp)
add_executable(batch_bench batch_bench.cpp)
foreach(name gpu_bench batch_bench)
  target_link_libraries(${name} PRIVATE bench_rig)
endforeach()
