find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(pixfuse_cli main.cpp shared.cpp bindings.cpp compare.cpp doctor.cpp explain.cpp
               info.cpp measure.cpp ops.cpp run.cpp)
set_target_properties(pixfuse_cli PROPERTIES OUTPUT_NAME pixfuse)
target_link_libraries(pixfuse_cli PRIVATE pixfuse::pixfuse CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# Nothing here is hot, and the two header libraries compile much faster so.
target_compile_options(pixfuse_cli PRIVATE -O1)
