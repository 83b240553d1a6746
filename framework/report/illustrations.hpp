// The pictures of a report. They come from a few more items run through the fitted graph.
#pragma once

#include <string>
#include <vector>

#include "fovea/report.hpp"
#include "report/mistakes.hpp"
#include "report/raster.hpp"

namespace fovea {

struct Figure {
  std::string group;  ///< the heading that it stands under
  std::string caption;
  Raster raster;
  /// In shares of the picture's sides.
  std::vector<Detection> found{};
  std::vector<Detection> truth{};
};

struct Illustrations {
  std::vector<Figure> figures;
  std::vector<Report::Table> tables;
};

/// The mistakes, detections over their images, patches of visual words, and what estimators show of
/// their states. A part that cannot be made is left out, with a warning.
Illustrations illustrate(const Graph& graph, const Dataset& data, const Mistakes& mistakes,
                         Session& session);

}  // namespace fovea
