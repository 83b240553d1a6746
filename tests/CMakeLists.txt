find_package(GTest CONFIG REQUIRED)
find_library(VLFEAT vl REQUIRED)
find_library(LIBLINEAR linear REQUIRED)
include(GoogleTest)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/test_plugins)
add_compile_options(-O0)  # the work is in the code under test, and this halves the build

fovea_add_plugin(test_nodes support/test_evaluators.cpp support/test_nodes.cpp)

set(networks ${CMAKE_CURRENT_BINARY_DIR}/networks)
add_custom_command(OUTPUT ${networks}/small.onnx DEPENDS support/small_networks.py
  COMMAND ${FOVEA_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/support/small_networks.py ${networks})

# The tests that scripts/test-threads builds again.
add_library(runtime_cases OBJECT
  support/support.cpp sdk/gatherer_test.cpp framework/cluster_test.cpp framework/fitting_test.cpp
  framework/flow_test.cpp framework/memory_test.cpp)
target_include_directories(runtime_cases PUBLIC .)
target_link_libraries(runtime_cases PUBLIC fovea_internals fovea_simd GTest::gmock_main opencv_imgproc)
add_executable(runtime_tests EXCLUDE_FROM_ALL)
target_link_libraries(runtime_tests PRIVATE runtime_cases)
add_dependencies(runtime_tests test_nodes)

add_executable(unit_tests ${networks}/small.onnx
  sdk/value_test.cpp framework/graph_test.cpp framework/model_api_test.cpp
  plugins/classifiers_test.cpp plugins/codebooks_test.cpp plugins/descriptors_test.cpp
  plugins/encoders_test.cpp plugins/evaluators_test.cpp plugins/every_node_test.cpp
  plugins/images_test.cpp plugins/local_features_test.cpp plugins/nms_test.cpp
  plugins/parts_test.cpp plugins/regions_test.cpp plugins/vectors_test.cpp)
target_sources(unit_tests PRIVATE ../plugins/classifiers/lbfgs.cpp)
target_link_libraries(unit_tests PRIVATE
  runtime_cases fovea_coding_algorithms fovea_detection_algorithms fovea_image_algorithms
  Eigen3::Eigen opencv_features2d opencv_imgcodecs ${LIBLINEAR} ${VLFEAT})
set_source_files_properties(support/support.cpp PROPERTIES COMPILE_DEFINITIONS
  "BUNDLED_PLUGINS=\"${PROJECT_BINARY_DIR}/${FOVEA_PLUGIN_DIR}\";TEST_PLUGINS=\"${CMAKE_LIBRARY_OUTPUT_DIRECTORY}\"")
set_source_files_properties(plugins/every_node_test.cpp PROPERTIES COMPILE_DEFINITIONS
  NETWORKS="${networks}")
set_target_properties(runtime_tests unit_tests PROPERTIES
  INSTALL_RPATH "${PROJECT_BINARY_DIR}/lib;${PROJECT_BINARY_DIR}/${FOVEA_RUNTIME_DIR}")
enable_unity_build(runtime_cases)
enable_unity_build(unit_tests)
add_dependencies(unit_tests fovea_plugins test_nodes)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  add_test(NAME unit_tests COMMAND unit_tests)  # a sanitized process takes long to start
  set_tests_properties(unit_tests PROPERTIES COST 3)
else()
  gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endif()

# The installation tests build these as users do. Here they meet the warnings and clang-tidy.
file(GLOB_RECURSE samples CONFIGURE_DEPENDS ../examples/*.c ../examples/*.cpp ../sdk/template/*.cpp)
add_library(samples OBJECT ${samples})
target_link_libraries(samples PRIVATE Fovea::fovea opencv_core)

add_subdirectory(fuzz)

# The command line, from outside. A sanitized Fovea cannot be linked by ordinary programs.

file(GLOB suites CONFIGURE_DEPENDS cli/test_*.py)
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  file(GLOB more CONFIGURE_DEPENDS install/test_*.py)
  list(APPEND suites ${more})
  if(FOVEA_PYTHON_PACKAGE)
    file(GLOB more CONFIGURE_DEPENDS python/test_*.py)
    list(APPEND suites ${more})
  endif()
else()
  # These fit too many models for a sanitized build. The unit tests run every node in it.
  set(slow cache classifiers classify_graphs cluster matching mixed_photos networks
      report saved_models systems tables tune unsupervised)
  list(JOIN slow | pattern)
  list(FILTER suites EXCLUDE REGEX "test_(${pattern})")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME ${name} COMMAND ${FOVEA_PYTHON} -B -m pytest -q ${suite})
  # The longest suites start first, so that no core is idle at the end.
  set(cost 1)
  if(name MATCHES "detectors|installation|mixed_photos|networks|video|wheel")
    set(cost 2)
  endif()
  set_tests_properties(${name} PROPERTIES ENVIRONMENT FOVEA_BUILD=${PROJECT_BINARY_DIR} COST ${cost})
endforeach()
