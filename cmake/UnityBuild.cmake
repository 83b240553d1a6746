# Compiles the C++ sources of `target` in batches from one directory, so that the SDK's inline
# functions are parsed and optimized once per batch. Names in anonymous namespaces must therefore be
# unique within a directory. A source with its own options or with Highway kernels is compiled alone.
#
# One source of a batch receives the others through -include. CMake's UNITY_BUILD would generate
# sources in the build directory, whose paths prevent ccache hits under FetchContent.
function(enable_unity_build target)
  if(NOT FOVEA_UNITY_BUILD)
    return()
  endif()
  set(max_batch_size 28)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    get_source_file_property(options ${source} COMPILE_OPTIONS)
    get_source_file_property(definitions ${source} COMPILE_DEFINITIONS)
    file(STRINGS ${source} highway_include REGEX "hwy/foreach_target.h")
    if(options OR definitions OR highway_include)
      continue()
    endif()
    cmake_path(GET source PARENT_PATH directory)
    if(directory STREQUAL batch_directory AND batch_size LESS max_batch_size)
      math(EXPR batch_size "${batch_size} + 1")
      set_property(SOURCE ${source} PROPERTY HEADER_FILE_ONLY ON)
      set_property(SOURCE ${main_source} APPEND PROPERTY COMPILE_OPTIONS -include ${source})
    else()
      set(batch_directory ${directory})
      set(batch_size 1)
      set(main_source ${source})
    endif()
  endforeach()
endfunction()
