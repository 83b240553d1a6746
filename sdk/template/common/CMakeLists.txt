cmake_minimum_required(VERSION 3.20)
project(my_plugin LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Fovea REQUIRED HINTS "@FOVEA_PREFIX@")

# Each file in nodes/ adds its nodes to the plugin.
file(GLOB nodes CONFIGURE_DEPENDS nodes/*.cpp)
fovea_add_plugin(my_plugin ${nodes})

enable_testing()
add_executable(my_plugin_test test.cpp)
target_link_libraries(my_plugin_test PRIVATE Fovea::testing)
target_compile_options(my_plugin_test PRIVATE -O0)  # the work is in the plugin; this builds sooner
add_test(NAME nodes COMMAND my_plugin_test $<TARGET_FILE:my_plugin>)
