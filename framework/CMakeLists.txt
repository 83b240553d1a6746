add_library(fovea_library SHARED
  api/model.cpp cluster/cluster.cpp cluster/spread_pass.cpp cluster/spread_trials.cpp
  cluster/wire.cpp cluster/worker.cpp graph/connect.cpp graph/dag.cpp graph/diagnostics.cpp
  graph/document.cpp graph/expand.cpp graph/graph_files.cpp graph/load.cpp graph/overrides.cpp
  graph/save.cpp graph/settings.cpp graph/structure.cpp graph/working_size.cpp graph/yaml.cpp
  jobs/dataset.cpp jobs/evaluate.cpp jobs/in_memory.cpp jobs/inputs.cpp jobs/near_duplicates.cpp
  jobs/occlusion.cpp jobs/overlap.cpp jobs/pass.cpp jobs/predict.cpp jobs/saved_fit.cpp
  jobs/splits.cpp jobs/survey.cpp jobs/train.cpp jobs/training_losses.cpp plan/plan.cpp
  registry/manifest.cpp registry/registry.cpp report/coco_results.cpp report/drawing.cpp
  report/export.cpp report/node_reference.cpp report/predictions.cpp report/ranking.cpp
  report/results.cpp report/schema.cpp report/text.cpp report/timing.cpp runtime/activity.cpp
  runtime/cgroups.cpp runtime/fingerprinter.cpp runtime/flow.cpp runtime/keys.cpp
  runtime/library_key.cpp runtime/memory.cpp runtime/node_files.cpp runtime/packet.cpp
  runtime/profile.cpp runtime/program.cpp runtime/recall.cpp runtime/session.cpp store/bundle.cpp
  store/cache.cpp store/key.cpp store/model_file.cpp store/npy.cpp store/training_record.cpp
  store/zip.cpp support/files.cpp support/fingerprint.cpp support/installation.cpp support/json.cpp
  support/names.cpp tune/bootstrap.cpp tune/grid.cpp tune/search.cpp tune/trials.cpp)
add_library(Fovea::fovea ALIAS fovea_library)
set_target_properties(fovea_library PROPERTIES
  OUTPUT_NAME fovea EXPORT_NAME fovea INSTALL_RPATH $ORIGIN/../${FOVEA_RUNTIME_DIR}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(fovea_library
  PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE .)
target_link_libraries(fovea_library
  PUBLIC fovea_sdk
  PRIVATE fovea_host Boost::headers fmt::fmt nlohmann_json::nlohmann_json TBB::tbb PkgConfig::xxhash
          PkgConfig::yaml_cpp PkgConfig::zip ${CMAKE_DL_LIBS})
target_compile_options(fovea_library PRIVATE -fno-semantic-interposition $<$<CONFIG:Release>:-O2>)
target_link_options(fovea_library PRIVATE LINKER:-Bsymbolic-functions)
set_source_files_properties(support/installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "FOVEA_VERSION=\"${PROJECT_VERSION}\";FOVEA_PLUGIN_DIR=\"${FOVEA_PLUGIN_DIR}\";FOVEA_DATA_DIR=\"${FOVEA_DATA_DIR}\"")

# The library with its own headers too, for the command line, the tests and the benchmarks.
add_library(fovea_internals INTERFACE)
target_include_directories(fovea_internals INTERFACE .)
target_link_libraries(fovea_internals INTERFACE
  fovea_library fovea_host Boost::headers fmt::fmt nlohmann_json::nlohmann_json TBB::tbb)

# Pictures are here and not in the library, so that a program that embeds a model needs no libpng.
add_executable(fovea
  cli/cache_command.cpp cli/command_line.cpp cli/completion.cpp cli/data_command.cpp cli/image_commands.cpp
  cli/inspect_commands.cpp cli/interrupts.cpp cli/job.cpp cli/main.cpp cli/outputs.cpp
  cli/plugin_commands.cpp cli/predict_command.cpp cli/ranks.cpp cli/terminal.cpp cli/termination.cpp
  cli/tune_command.cpp report/charts.cpp
  report/heat_map.cpp report/illustrations.cpp report/page.cpp report/raster.cpp)
add_executable(Fovea::cli ALIAS fovea)
set_target_properties(fovea PROPERTIES
  EXPORT_NAME cli INSTALL_RPATH "$ORIGIN/../lib;$ORIGIN/../${FOVEA_RUNTIME_DIR}")
target_link_libraries(fovea PRIVATE fovea_internals CLI11::CLI11 PNG::PNG)
# The work is in the library and the plugins, so compile time matters more here.
target_compile_options(fovea PRIVATE $<$<CONFIG:Release>:-O1>)
# Parsing arguments is not worth the half minute that optimising CLI11 takes.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)

# oneTBB's flow graph casts a task after destroying it, which only this one check minds.
set_source_files_properties(runtime/flow.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)

if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  # Every command of every test parses all the manifests.
  set_source_files_properties(registry/manifest.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()

enable_unity_build(fovea_library)
enable_unity_build(fovea)

# Only --mpi loads this, so that no other command pays for MPI's libraries.
if(MPI_C_FOUND)
  add_library(fovea_mpi MODULE cluster/mpi_transport.cpp)
  set_target_properties(fovea_mpi PROPERTIES OUTPUT_NAME mpi PREFIX "" CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fovea)
  target_include_directories(fovea_mpi PRIVATE .)
  target_compile_definitions(fovea_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(fovea_mpi PRIVATE fovea_sdk MPI::MPI_C)
  # Debian's Open MPI links to its library from another folder, which needs no search path.
  list(GET MPI_C_LIBRARIES 0 library)
  file(REAL_PATH ${library} library)
  cmake_path(GET library PARENT_PATH folder)
  if(folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set_target_properties(fovea_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
  install(TARGETS fovea_mpi DESTINATION lib/fovea)
elseif(FOVEA_ALL_PLUGINS)
  message(FATAL_ERROR "--mpi needs an MPI library")
endif()
