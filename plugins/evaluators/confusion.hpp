#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "fovea/report.hpp"

namespace fovea {

/// The nonzero cells of a confusion matrix, by the indices of the true and the predicted class. The
/// index after the last class stands for no prediction.
using ConfusionCounts = std::map<std::pair<Index, Index>, double>;

/// The dense table "confusion" for up to 1,024 classes. Above that, "confusion_pairs", with a row
/// for each nonzero cell: errors first, by falling count.
Report::Table make_confusion_table(const ConfusionCounts& counts,
                                   const std::vector<std::string>& classes);

}  // namespace fovea
