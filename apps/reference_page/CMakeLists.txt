add_executable(operator_reference EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(operator_reference PRIVATE pixfuse::pixfuse fmt::fmt)
