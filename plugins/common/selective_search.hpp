#pragma once

#include <cstdint>
#include <vector>

#include "common/box.hpp"
#include "fovea/image.hpp"

namespace fovea {

enum class SearchMode { single, fast, quality };

struct SelectiveSearchOptions {
  SearchMode mode = SearchMode::fast;
  int min_side = 12;
  std::uint64_t seed = 0;
};

/// Object proposals after Uijlings, van de Sande, Gevers and Smeulders (2013), with the colour
/// spaces, scales and strategies of their three modes. Distinct boxes, likeliest first.
std::vector<Box> selective_search(const Image& image, const SelectiveSearchOptions& options);

}  // namespace fovea
