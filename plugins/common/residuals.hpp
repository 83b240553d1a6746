// Encodings of how an image's descriptors deviate from a codebook. Both are zeros without
// descriptors.
#pragma once

#include <vector>

#include "fovea/coding.hpp"

namespace fovea {

/// VLAD (Jégou, Douze, Schmid and Pérez, 2010): for each word the sum of the residuals, raised to
/// `power`, and with `each_word` normalised alone (Arandjelović and Zisserman, 2013); then unit
/// length.
std::vector<float> vlad(const Assigned& assigned, float power, bool each_word);

/// The gradients by the means and then by the deviations. `improved` adds the signed square root
/// and unit length of Perronnin, Sánchez and Mensink (2010).
std::vector<float> fisher_vector(const Posteriors& posteriors, bool improved);

}  // namespace fovea
