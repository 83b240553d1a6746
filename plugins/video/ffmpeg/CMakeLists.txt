# The video plugin loads this module when it first reads or writes a video.
add_library(fovea_ffmpeg MODULE
  backend.cpp color_converter.cpp decoder.cpp demuxer.cpp libav.cpp muxer.cpp reader.cpp writer.cpp)
set_target_properties(fovea_ffmpeg PROPERTIES
  OUTPUT_NAME ffmpeg PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/video)
target_include_directories(fovea_ffmpeg PRIVATE ../..)
target_link_libraries(fovea_ffmpeg PRIVATE Fovea::sdk opencv_imgproc PkgConfig::libav)
enable_unity_build(fovea_ffmpeg)
add_dependencies(fovea_video fovea_ffmpeg)
