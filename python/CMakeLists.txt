if(NOT SKBUILD)
  set(Python_EXECUTABLE ${FOVEA_PYTHON})
endif()
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

# The package holds a whole installation: bin, lib and share lie beside the module.
set(package ${CMAKE_CURRENT_BINARY_DIR}/fovea)
pybind11_add_module(_core NO_EXTRAS
  core/engine.cpp core/function_node.cpp core/module.cpp core/values.cpp)
set_target_properties(_core PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN/lib;$ORIGIN/${FOVEA_RUNTIME_DIR}")
target_include_directories(_core PRIVATE .)
target_link_libraries(_core PRIVATE fovea_internals)
# Binding code gains nothing from more, and takes twice as long to compile.
target_compile_options(_core PRIVATE -O1)
enable_unity_build(_core)
add_dependencies(_core fovea fovea_plugins)

if(SKBUILD)
  install(TARGETS _core DESTINATION .)
else()
  file(GLOB sources CONFIGURE_DEPENDS fovea/*.py fovea/*.pyi fovea/py.typed)
  file(MAKE_DIRECTORY ${package})
  foreach(path IN LISTS sources ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
