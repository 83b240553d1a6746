#include "dlib_peer.hpp"

#include <dlib/image_processing/scan_fhog_pyramid.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace fovea {

long dlib_hog(const std::uint8_t* bgr, long height, long width, int cell_size) {
  const auto image =
      dlib::sub_image(reinterpret_cast<const dlib::bgr_pixel*>(bgr), height, width, width);
  dlib::array<dlib::array2d<float>> planes;
  dlib::extract_fhog_features(image, planes, cell_size);
  return static_cast<long>(planes[0].size());
}

long dlib_scan(const std::uint8_t* bgr, long height, long width) {
  dlib::scan_fhog_pyramid<dlib::pyramid_down<6>> scanner;
  scanner.set_detection_window_size(80, 80);
  scanner.set_padding(0);
  scanner.set_min_pyramid_layer_size(64, 64);
  // Each plane of the filter has rank 1, which is dlib's fastest case.
  static const auto filters =
      scanner.build_fhog_filterbank(dlib::ones_matrix<double>(scanner.get_num_dimensions(), 1));
  scanner.load(
      dlib::sub_image(reinterpret_cast<const dlib::bgr_pixel*>(bgr), height, width, width));
  std::vector<std::pair<double, dlib::rectangle>> found;
  scanner.detect(filters, found, 1e9);
  return static_cast<long>(found.size());
}

}  // namespace fovea
