# compile_by_folder(TARGET FILE...): compiles the files of each folder as one, so that their headers
# are read once. The names that are local to them must then differ within the folder. A file that
# defines a macro stays alone: the macro would reach its neighbours, and Highway's files include
# themselves.
function(compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    file(STRINGS ${file} macros REGEX "^ *# *define " LIMIT_COUNT 1)
    if(macros STREQUAL "")
      cmake_path(GET file PARENT_PATH folder)
      file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# What PIXFUSE_UNITY_BUILD leaves alone, since a local name in it is also a neighbour's. Each is a
# regular expression for the end of a file's path, or of its folder's.
set(unity_left_out cli/programs_test.cpp unit/nvrtc_test.cpp unit/text_test.cpp)

# allow_unity_build(TARGET): with PIXFUSE_UNITY_BUILD, does that to the target's sources so far.
function(allow_unity_build target)
  if(PIXFUSE_UNITY_BUILD)
    get_target_property(files ${target} SOURCES)
    list(JOIN unity_left_out "|" left_out)
    list(FILTER files EXCLUDE REGEX "(^|/)(generated|${left_out})(/[^/]*)?$")
    compile_by_folder(${target} ${files})
  endif()
endfunction()
