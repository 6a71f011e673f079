# Provides pixfuse_highway. Highway's shared library calibrates a timer as it loads, which takes
# half of the command's start-up budget, so its dispatcher is compiled in where the source is given.
set(PIXFUSE_HIGHWAY_SOURCE "" CACHE PATH "Highway's source (1.0.3 or later), to link statically")

if(PIXFUSE_HIGHWAY_SOURCE)
  add_library(pixfuse_highway STATIC)
  # Which of these there are depends on the release.
  foreach(file targets per_target print abort)
    if(EXISTS ${PIXFUSE_HIGHWAY_SOURCE}/hwy/${file}.cc)
      target_sources(pixfuse_highway PRIVATE ${PIXFUSE_HIGHWAY_SOURCE}/hwy/${file}.cc)
    endif()
  endforeach()
  target_include_directories(pixfuse_highway SYSTEM PUBLIC ${PIXFUSE_HIGHWAY_SOURCE})
else()
  find_package(hwy 1.0.3 REQUIRED)
  add_library(pixfuse_highway INTERFACE)
  target_link_libraries(pixfuse_highway INTERFACE hwy::hwy)
endif()

# Each target compiles the SIMD code once more. These add nothing that it uses, or (SVE) have
# vectors that can't be held in arrays and lambdas.
target_compile_definitions(pixfuse_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1)|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# Every 64-bit Arm processor has NEON, so no target need be chosen at run time. The second name keeps
# Highway from marking its functions for that, which would stop GCC from constructing its vectors in
# any class whose constructor the compiler writes.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64|ARM64")
  target_compile_definitions(pixfuse_highway INTERFACE HWY_COMPILE_ONLY_STATIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
