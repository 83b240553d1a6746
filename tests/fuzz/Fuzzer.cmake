# One libFuzzer program of the parsers alone. scripts/fuzz runs it.
file(GLOB parsers CONFIGURE_DEPENDS framework/graph/*.cpp framework/registry/*.cpp
     framework/support/*.cpp plugins/datasets/*.cpp)
list(FILTER parsers EXCLUDE REGEX "/(class_directories|dataset|decode[a-z0-9_]*|mask_pairs|scored)\\.cpp")
add_executable(fuzzer tests/fuzz/targets.cpp ${parsers}
  framework/report/text.cpp framework/store/bundle.cpp framework/store/key.cpp
  framework/store/model_file.cpp framework/store/npy.cpp framework/store/training_record.cpp
  framework/store/zip.cpp
  plugins/common/files.cpp plugins/networks/safetensors.cpp
  sdk/host/declaration.cpp sdk/host/library.cpp)
target_include_directories(fuzzer PRIVATE framework plugins sdk sdk/include)
target_compile_definitions(fuzzer PRIVATE FOVEA_VERSION="" FOVEA_PLUGIN_DIR="${FOVEA_PLUGIN_DIR}"
                           FOVEA_DATA_DIR="${FOVEA_DATA_DIR}")
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE ${CSV} Boost::headers Eigen3::Eigen fmt::fmt
  nlohmann_json::nlohmann_json PkgConfig::xxhash PkgConfig::yaml_cpp PkgConfig::zip pugixml::pugixml
  simdjson::simdjson ZLIB::ZLIB ${CMAKE_DL_LIBS})
enable_unity_build(fuzzer)
