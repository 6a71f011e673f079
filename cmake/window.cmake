# pixfuse_window, if GLFW and OpenGL's headers are there; the library itself needs neither.
find_package(glfw3 3.3 QUIET)
find_package(OpenGL QUIET)
if(TARGET glfw AND TARGET OpenGL::GL)
  add_library(pixfuse_window INTERFACE)
  target_link_libraries(pixfuse_window INTERFACE glfw OpenGL::GL)
endif()
