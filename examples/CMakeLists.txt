foreach(example draw_sample soften)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pixfuse::pixfuse)
endforeach()
