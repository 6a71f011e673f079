# Provides pixfuse_opencv, for the examples, tests and benchmarks, if there is an OpenCV. Debian
# keeps its CMake files in the package that brings every module, so look for the two that are needed.
find_path(OPENCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE opencv_core)
find_library(OPENCV_IMGPROC opencv_imgproc)
if(OPENCV_INCLUDE_DIR AND OPENCV_CORE AND OPENCV_IMGPROC)
  add_library(pixfuse_opencv INTERFACE)
  target_include_directories(pixfuse_opencv SYSTEM INTERFACE ${OPENCV_INCLUDE_DIR})
  target_link_libraries(pixfuse_opencv INTERFACE ${OPENCV_IMGPROC} ${OPENCV_CORE})
endif()
