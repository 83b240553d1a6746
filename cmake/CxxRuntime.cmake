# The C++ runtime of a compiler outside /usr/lib is newer than the system's, so Fovea carries it.
set(FOVEA_RUNTIME_DIR lib/fovea/runtime)

find_gcc_library(libstdc++.so cxx_runtime)
if(cxx_runtime MATCHES "^(/usr)?/lib(64)?/")
  return()
endif()

if(SKBUILD)
  # A process holds one libstdc++.so.6, and Python may have loaded the system's for NumPy.
  add_link_options(-static-libstdc++ LINKER:--exclude-libs,libstdc++.a)
  # New arithmetic helpers come from libgcc.a. The unwinder stays shared with other libraries.
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -l:libstdc++.a -lgcc")
else()
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${FOVEA_RUNTIME_DIR})
  foreach(soname IN ITEMS libstdc++.so.6 libgcc_s.so.1)
    find_gcc_library(${soname} library)
    set(copy ${PROJECT_BINARY_DIR}/${FOVEA_RUNTIME_DIR}/${soname})
    if(${library} IS_NEWER_THAN ${copy})
      execute_process(COMMAND ${CMAKE_STRIP} --strip-unneeded ${library} -o ${copy}
                      COMMAND_ERROR_IS_FATAL ANY)
    endif()
  endforeach()
  install(DIRECTORY ${PROJECT_BINARY_DIR}/${FOVEA_RUNTIME_DIR}/ DESTINATION ${FOVEA_RUNTIME_DIR}
          COMPONENT runtime)
endif()
