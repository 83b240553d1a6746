// Pictures of linear weights over a grid of pixels or of HOG cells.
#pragma once

#include <span>
#include <string>

#include "common/packed_rows.hpp"
#include "fovea/context.hpp"
#include "fovea/report.hpp"

namespace fovea {

/// One for each caption, from that row of `weights`. `layout` is that of Vectors; if it is absent
/// or of other cells, there are none.
void add_weight_pictures(Report& report, const std::string& name,
                         std::span<const std::string> captions, Strided weights,
                         const Tensor& layout);

/// From a row for each class.
Report class_templates(Strided weights, const Tensor& layout, const Context& context);

}  // namespace fovea
