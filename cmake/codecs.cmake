# Provides pixfuse_codecs.
option(PIXFUSE_LINK_CODECS "Link libtiff, libwebp and Little CMS, instead of opening them on first use" OFF)

find_package(PkgConfig REQUIRED)
pkg_check_modules(light_codecs REQUIRED IMPORTED_TARGET libjpeg libisal libdeflate zlib)
pkg_check_modules(heavy_codecs REQUIRED IMPORTED_TARGET libtiff-4>=4.5 libwebp libwebpdemux libwebpmux lcms2)

add_library(pixfuse_codecs INTERFACE)
target_link_libraries(pixfuse_codecs INTERFACE PkgConfig::light_codecs)
if(PIXFUSE_LINK_CODECS)
  target_compile_definitions(pixfuse_codecs INTERFACE PIXFUSE_LINK_CODECS)
  target_link_libraries(pixfuse_codecs INTERFACE PkgConfig::heavy_codecs)
  return()
endif()

# Each is opened by its soname, so that it matches the headers.
target_include_directories(pixfuse_codecs SYSTEM INTERFACE ${heavy_codecs_INCLUDE_DIRS})
foreach(name tiff webp webpdemux webpmux lcms2)
  find_library(PIXFUSE_CODEC_${name} ${name} HINTS ${heavy_codecs_LIBRARY_DIRS} REQUIRED)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${PIXFUSE_CODEC_${name}} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${PIXFUSE_CODEC_${name}} has no soname; set PIXFUSE_LINK_CODECS")
  endif()
  target_compile_definitions(pixfuse_codecs INTERFACE PIXFUSE_LIBRARY_${name}="${CMAKE_MATCH_1}")
endforeach()
