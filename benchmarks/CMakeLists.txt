find_package(benchmark CONFIG REQUIRED)
find_library(DLIB dlib REQUIRED)
find_library(OPENBLAS openblas REQUIRED)
find_library(VLFEAT vl REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)

fovea_add_plugin(benchmark_nodes benchmark_nodes.cpp)

add_executable(kernels detection_kernels.cpp dlib_peer.cpp encoding_kernels.cpp kernels.cpp
  peak_kernels.cpp)
target_include_directories(kernels PRIVATE ../tests)
target_link_libraries(kernels PRIVATE
  fovea_coding_algorithms fovea_detection_algorithms fovea_image_algorithms
  fovea_simd benchmark::benchmark opencv_imgcodecs opencv_dnn opencv_dpm
  opencv_objdetect opencv_ximgproc ${DLIB}
  ${OPENBLAS} ${VLFEAT})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(dlib_peer.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
enable_unity_build(kernels)

add_executable(embedded embedded.cpp)
target_link_libraries(embedded PRIVATE Fovea::fovea opencv_imgcodecs)
set_target_properties(embedded PROPERTIES INSTALL_RPATH ${PROJECT_BINARY_DIR}/lib)
