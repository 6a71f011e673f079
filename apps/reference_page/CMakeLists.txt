add_executable(operator_reference EXCLUDE_FROM_ALL gallery.cpp main.cpp scene.cpp)
target_link_libraries(operator_reference PRIVATE pixfuse::pixfuse fmt::fmt)
allow_unity_build(operator_reference)
