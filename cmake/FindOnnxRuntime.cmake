# Finds ONNX Runtime in a distribution's package, or under OnnxRuntime_ROOT or CMAKE_PREFIX_PATH in
# Microsoft's archive or a conda prefix, or where scripts/install-packages puts it.
set(own_copy ${PROJECT_SOURCE_DIR}/build/onnxruntime)
find_path(OnnxRuntime_INCLUDE_DIR onnxruntime_cxx_api.h PATHS ${own_copy}/include
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(OnnxRuntime_LIBRARY onnxruntime PATHS ${own_copy}/lib)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(OnnxRuntime
  REQUIRED_VARS OnnxRuntime_LIBRARY OnnxRuntime_INCLUDE_DIR)
