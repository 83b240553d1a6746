# The plugins that run networks. Each is left out if its library is missing.
if(CURL_FOUND AND OPENSSL_FOUND)
  add_library(fovea_networks STATIC
    networks/checkpoint.cpp networks/checkpoint_config.cpp networks/digest.cpp networks/download.cpp
    networks/http.cpp networks/hub.cpp networks/hub_settings.cpp networks/network.cpp
    networks/preprocessing.cpp networks/resnet.cpp networks/safetensors.cpp)
  set_target_properties(fovea_networks PROPERTIES
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_link_libraries(fovea_networks PUBLIC fovea_detection_algorithms
    PRIVATE CURL::libcurl Eigen3::Eigen nlohmann_json::nlohmann_json OpenSSL::Crypto)
  enable_unity_build(fovea_networks)
endif()

if(TARGET fovea_networks AND OnnxRuntime_FOUND AND ONNX_PROTO AND protobuf_FOUND)
  bundled_plugin(onnx
    SOURCES channel_axis.cpp model.cpp model_bytes.cpp operators.cpp resnet.cpp resnet_model.cpp
            sanitize.cpp session.cpp
    LINK fovea_networks ${ONNX_PROTO} ${OnnxRuntime_LIBRARY} PkgConfig::protobuf)
  target_include_directories(fovea_onnx SYSTEM PRIVATE ${OnnxRuntime_INCLUDE_DIR})
  target_compile_definitions(fovea_onnx PRIVATE ONNX_ML ONNX_NAMESPACE=onnx)
  # A copy that is not the system's goes along with the plugin, so that an installation is whole.
  cmake_path(GET OnnxRuntime_LIBRARY PARENT_PATH folder)
  if(NOT folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    file(GLOB by_soname ${OnnxRuntime_LIBRARY}.[0-9])
    file(COPY ${by_soname} DESTINATION ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/onnx FOLLOW_SYMLINK_CHAIN)
    install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/onnx
            DESTINATION ${FOVEA_PLUGIN_DIR} COMPONENT runtime)
    set_target_properties(fovea_onnx PROPERTIES
      INSTALL_RPATH $ORIGIN/onnx INSTALL_RPATH_USE_LINK_PATH OFF)
  endif()
else()
  missing_plugin(onnx onnx. "ONNX Runtime" networks)
endif()

if(TARGET fovea_networks AND LibTorch_FOUND)
  # The library 'torch' has no symbol to call, but brings in CUDA where there is some.
  bundled_plugin(torch SOURCES convnet.cpp finetune.cpp module.cpp resnet.cpp trained.cpp training.cpp
    LINK fovea_networks Eigen3::Eigen ${LibTorch_C10} ${LibTorch_CPU} ${LibTorch_LOGGING}
         -Wl,--push-state,--no-as-needed ${LibTorch_ALL} -Wl,--pop-state)
  target_include_directories(fovea_torch SYSTEM PRIVATE ${LibTorch_INCLUDE_DIR})
  include(PrivateStatics)
  keep_statics_private(fovea_torch ${LibTorch_C10} ${LibTorch_CPU})
else()
  missing_plugin(torch torch. LibTorch networks)
endif()
