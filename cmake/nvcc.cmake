# The example and the test of <pixfuse/cuda.cuh>, where there is an nvcc that can compile them. They
# are custom commands, since enabling CMake's CUDA language fails the configuration if it can't.
if(WIN32 OR CMAKE_CROSSCOMPILING OR PIXFUSE_SANITIZERS OR PIXFUSE_BUILD_FUZZERS
   OR NOT (PIXFUSE_BUILD_EXAMPLES OR PIXFUSE_BUILD_TESTS))
  return()
endif()

find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR NOT TARGET CUDA::cudart_static)
  message(STATUS "own_kernel and cuda_header_test: skipped, since nvcc 12 or later wasn't found")
  return()
endif()

# Machine code for Hopper, and PTX that the driver compiles for any other GPU.
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  set(oldest_gpu compute_61)
else()
  set(oldest_gpu compute_75)
endif()
set(nvcc_folder ${PROJECT_BINARY_DIR}/nvcc)
set(nvcc_command ${CUDAToolkit_NVCC_EXECUTABLE} -ccbin ${CMAKE_CXX_COMPILER} -std=c++20 -O1
    --extended-lambda -Wno-deprecated-gpu-targets -Xcompiler=-fPIC
    -gencode arch=compute_90,code=sm_90 -gencode arch=${oldest_gpu},code=${oldest_gpu})

# nvcc refuses a host compiler that is newer than it knows.
if(NOT nvcc_command STREQUAL "${PIXFUSE_WORKING_NVCC}")
  file(WRITE ${nvcc_folder}/probe.cu "#include <string>\n__global__ void probe() {}\n")
  execute_process(COMMAND ${nvcc_command} -c probe.cu WORKING_DIRECTORY ${nvcc_folder}
                  RESULT_VARIABLE nvcc_status OUTPUT_QUIET ERROR_VARIABLE nvcc_errors)
  if(NOT nvcc_status EQUAL 0)
    message(STATUS "own_kernel and cuda_header_test: skipped, since nvcc fails: ${nvcc_errors}")
    return()
  endif()
  set(PIXFUSE_WORKING_NVCC "${nvcc_command}" CACHE INTERNAL "")
endif()

list(APPEND nvcc_command -I${PROJECT_SOURCE_DIR}/include -Xcompiler=-Wall,-Wextra,-Wshadow)
if(PIXFUSE_WARNINGS_AS_ERRORS)
  list(APPEND nvcc_command -Werror all-warnings)
endif()

# add_nvcc_object(PROGRAM NAME SOURCE OPTION...)
function(add_nvcc_object program name source)
  set(object ${nvcc_folder}/${name}.o)
  add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${nvcc_folder}
    COMMAND ${nvcc_command} ${ARGN} -MD -MF ${object}.d -c ${PROJECT_SOURCE_DIR}/${source} -o ${object})
  target_sources(${program} PRIVATE ${object})
endfunction()

function(add_nvcc_program name source)
  add_executable(${name})
  add_nvcc_object(${name} ${name} ${source})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(${name} PRIVATE pixfuse::pixfuse CUDA::cudart_static)
  if(PIXFUSE_BUILD_TESTS)
    add_test(NAME nvcc/${name} COMMAND ${name})
    set_tests_properties(nvcc/${name} PROPERTIES SKIP_RETURN_CODE 77
                         ENVIRONMENT PIXFUSE_CACHE_DIR=${PROJECT_BINARY_DIR}/kernel_cache)
  endif()
endfunction()

if(PIXFUSE_BUILD_EXAMPLES)
  add_nvcc_program(own_kernel examples/own_kernel.cu)
endif()
if(PIXFUSE_BUILD_TESTS)
  add_nvcc_program(cuda_header_test tests/nvcc/cuda_header_test.cu)
  add_nvcc_object(cuda_header_test cuda_header_test_checked tests/nvcc/cuda_header_test.cu
                  -DPIXFUSE_CHECK_BOUNDS)
endif()
