cmake_minimum_required(VERSION 4.4)
project(Fovea VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Visual recognition pipelines as YAML graphs of plugins")
include(cmake/Compiler.cmake)

option(FOVEA_TESTS "Build the tests" OFF)
option(FOVEA_BENCHMARKS "Build the benchmarks" OFF)
option(FOVEA_PYTHON_PACKAGE "Build the Python package" OFF)
option(FOVEA_ALL_PLUGINS "Fail if the library of an optional plugin is missing" OFF)
option(FOVEA_UNITY_BUILD "Compile the sources of a directory together" ON)
set(FOVEA_PYTHON /usr/bin/python3 CACHE FILEPATH "A Python with the packages of the group 'test'")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# The build tree has the layout of an installation, so one relative search path serves both. CMake's
# own build-tree path would be padded with empty entries, which mean the current directory.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(FOVEA_PLUGIN_DIR lib/fovea/plugins)
set(FOVEA_DATA_DIR share/fovea)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${FOVEA_DATA_DIR})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/graphs ${PROJECT_BINARY_DIR}/${FOVEA_DATA_DIR}/graphs SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/sdk/template ${PROJECT_BINARY_DIR}/${FOVEA_DATA_DIR}/template
     SYMBOLIC)

include(cmake/Dependencies.cmake)
include(cmake/FoveaAddPlugin.cmake)
include(cmake/UnityBuild.cmake)

if(CMAKE_BUILD_TYPE STREQUAL Fuzz)
  include(tests/fuzz/Fuzzer.cmake)
  return()
endif()

include(cmake/CxxRuntime.cmake)
add_subdirectory(sdk)
add_subdirectory(framework)
add_subdirectory(plugins)

if(FOVEA_PYTHON_PACKAGE)
  add_subdirectory(python)
endif()
if(FOVEA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FOVEA_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
include(cmake/Install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
