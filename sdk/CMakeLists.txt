add_library(fovea_sdk INTERFACE)
add_library(Fovea::sdk ALIAS fovea_sdk)
set_target_properties(fovea_sdk PROPERTIES EXPORT_NAME sdk)
target_include_directories(fovea_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
# Plugins choose their own compiler, so these headers require only C++20.
target_compile_features(fovea_sdk INTERFACE cxx_std_20)

# The calling side of the ABI. The framework and the test harness share it.
add_library(fovea_host STATIC
  host/call.cpp host/column.cpp host/declaration.cpp host/gatherer.cpp host/harness.cpp
  host/instance.cpp host/library.cpp host/spill_file.cpp)
add_library(Fovea::testing ALIAS fovea_host)
set_target_properties(fovea_host PROPERTIES EXPORT_NAME testing)
target_include_directories(fovea_host PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_libraries(fovea_host PUBLIC fovea_sdk PRIVATE ${CMAKE_DL_LIBS})
enable_unity_build(fovea_host)
