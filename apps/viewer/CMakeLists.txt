find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND TARGET pixfuse_window)
  pkg_check_modules(imgui QUIET IMPORTED_TARGET imgui)
endif()
if(imgui_FOUND)
  target_link_libraries(PkgConfig::imgui INTERFACE glfw OpenGL::GL ${CMAKE_DL_LIBS})
  # Only some distributions compile the back ends into the library.
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES PkgConfig::imgui)
  check_cxx_source_compiles([[
    #include <backends/imgui_impl_glfw.h>
    #include <backends/imgui_impl_opengl3.h>
    #include <imgui_stdlib.h>
    int main() { ImGui_ImplGlfw_NewFrame(); ImGui_ImplOpenGL3_NewFrame(); }]] PIXFUSE_IMGUI_HAS_BACK_ENDS)
endif()
if(NOT imgui_FOUND OR NOT PIXFUSE_IMGUI_HAS_BACK_ENDS)
  message(STATUS "The viewer: skipped, since GLFW, or Dear ImGui with its back ends, wasn't found")
  return()
endif()

find_package(nlohmann_json REQUIRED)
file(GLOB files CONFIGURE_DEPENDS *.cpp)
add_executable(pixfuse_view ${files})
set_target_properties(pixfuse_view PROPERTIES OUTPUT_NAME pixfuse-view)
target_link_libraries(pixfuse_view PRIVATE pixfuse::pixfuse fmt::fmt nlohmann_json::nlohmann_json
                      PkgConfig::imgui Threads::Threads)
target_compile_options(pixfuse_view PRIVATE -O1)
allow_unity_build(pixfuse_view)
add_dependencies(pixfuse_cli pixfuse_view)
