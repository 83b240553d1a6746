# Clang builds the fuzzers and the sanitized tests, with GCC's standard library.
set(min_version_GNU 16)
set(min_version_Clang 22)
foreach(language IN ITEMS C CXX)
  set(min_version ${min_version_${CMAKE_${language}_COMPILER_ID}})
  if(NOT min_version OR CMAKE_${language}_COMPILER_VERSION VERSION_LESS min_version)
    message(FATAL_ERROR
      "Fovea requires GCC ${min_version_GNU} or later, but ${CMAKE_${language}_COMPILER} is "
      "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}. Set CC and CXX to a "
      "newer compiler and delete ${CMAKE_BINARY_DIR}; see docs/installing.md.")
  endif()
endforeach()

# Sets `result` to the real path of a library that GCC provides.
function(find_gcc_library name result)
  set(gcc_command ${CMAKE_CXX_COMPILER})
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(gcc_command g++)
  endif()
  execute_process(COMMAND ${gcc_command} -print-file-name=${name}
                  OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${path} ${result})
  return(PROPAGATE ${result})
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # Its default is the distribution's GCC, which may be older than the one on the PATH.
  find_gcc_library(libgcc.a libgcc)
  cmake_path(GET libgcc PARENT_PATH gcc_directory)
  add_compile_options(--gcc-install-dir=${gcc_directory})
  add_link_options(--gcc-install-dir=${gcc_directory})
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are no modules, and scanning preprocesses every file
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Contraction would make results depend on the compiler; kernels ask for fused operations by name.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-math-errno)
add_link_options(LINKER:--as-needed)
