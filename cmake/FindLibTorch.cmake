# Finds LibTorch in a distribution's package, or under LibTorch_ROOT or CMAKE_PREFIX_PATH in PyTorch's
# archive or its Python package. Its own CMake files would also want a CUDA compiler.
find_path(LibTorch_INCLUDE_DIR ATen/ATen.h)
find_library(LibTorch_C10 c10)
find_library(LibTorch_CPU torch_cpu)
find_library(LibTorch_ALL torch)

# Debian's headers call glog.
find_library(glog glog)
if(glog AND LibTorch_INCLUDE_DIR STREQUAL /usr/include)
  set(LibTorch_LOGGING ${glog})
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(LibTorch
  REQUIRED_VARS LibTorch_ALL LibTorch_C10 LibTorch_CPU LibTorch_INCLUDE_DIR)
