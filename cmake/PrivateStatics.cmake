# The loader shares "unique" symbols among all libraries of a process, whatever RTLD_LOCAL says. Two
# versions of LibTorch, such as the distribution's and PyPI's, then share their singletons and crash.
# This gives `target` ordinary definitions of the libraries' zero-initialised statics. It comes first
# in its own search order, so they bind to those.
function(keep_statics_private target)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -T ${ARGN} COMMAND grep -E " u +DO \\.bss"
                  OUTPUT_VARIABLE table)
  string(REGEX MATCHALL "[^\n]+" lines "${table}")
  list(TRANSFORM lines REPLACE "^.*\\.bss[ \t]+([0-9a-f]+) .* ([^ ]+)$"
       "__attribute__((weak, aligned(64), visibility(\"default\"))) char \\2[0x\\1]")
  list(REMOVE_DUPLICATES lines)
  list(JOIN lines ";\n" definitions)
  if(definitions)
    file(CONFIGURE OUTPUT ${target}_statics.c CONTENT "${definitions};\n")
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_statics.c)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)
  endif()
endfunction()
