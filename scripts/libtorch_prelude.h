// Only for clang-tidy. LibTorch 1.13 uses a std::vector of an incomplete type, and Clang
// instantiates constexpr members at once, so this declares std::vector without constexpr.
#pragma once
#pragma clang system_header

#include <algorithm>
#include <memory>

#pragma push_macro("_GLIBCXX20_CONSTEXPR")
#undef _GLIBCXX20_CONSTEXPR
#define _GLIBCXX20_CONSTEXPR
#define __fill_a1 __fill_a1_for_vector  // <algorithm> has declared it constexpr
#include <vector>
#undef __fill_a1
#pragma pop_macro("_GLIBCXX20_CONSTEXPR")
