#include "datasets/mask_pairs.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/files.hpp"
#include "datasets/decode.hpp"
#include "datasets/path_names.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_palette_size = 32;

struct PixelStatistics {
  Shape shape;
  std::size_t value_count = 0;  ///< distinct pixel values, counted up to `max_palette_size` + 1
  bool is_piecewise_constant = false;

  bool has_small_palette() const { return value_count <= max_palette_size; }
};

std::optional<PixelStatistics> compute_pixel_statistics(const fs::path& file,
                                                        const Context& context) {
  Tensor pixels;
  try {
    pixels = decode_image(file, read_bytes(file), {.page = 1}, context).image().pixels;
  } catch (const Error&) {
    return std::nullopt;  // `load` reports the file
  }
  const std::string_view bytes(pixels.bytes().data(), pixels.bytes().size());
  const std::size_t pixel_count = pixels.shape()[0] * pixels.shape()[1];
  const std::size_t pixel_size = bytes.size() / pixel_count;
  std::set<std::string_view> values;
  std::string_view previous;
  std::size_t run_count = 0;
  for (std::size_t i = 0; i < pixel_count; ++i) {
    const std::string_view value = bytes.substr(i * pixel_size, pixel_size);
    if (value == std::exchange(previous, value)) continue;
    ++run_count;
    if (values.size() <= max_palette_size) values.insert(value);
  }
  return PixelStatistics{
      {pixels.shape()[0], pixels.shape()[1]}, values.size(), 5 * run_count <= pixel_count};
}

/// Without a name that says so, only an exact label map of the image's size counts as a mask.
bool is_mask_of(const fs::path& mask_file, const fs::path& image_file, bool is_named,
                const Context& context) {
  if (!is_named && lower_case(mask_file.extension()).starts_with(".jp")) return false;
  const auto mask = compute_pixel_statistics(mask_file, context);
  if (!mask) return false;
  const bool is_label_map =
      is_named ? mask->has_small_palette() || mask->is_piecewise_constant
               : mask->has_small_palette() && mask->is_piecewise_constant && mask->value_count > 1;
  if (!is_label_map) return false;
  const auto image = compute_pixel_statistics(image_file, context);
  return image && !image->has_small_palette() && !image->is_piecewise_constant &&
         (is_named || image->shape == mask->shape);
}

/// Throws if most of a sample of `candidates`, which are sorted item indices, are masks of other
/// items. Without `is_named`, all must be.
void reject_masks(const fs::path& root, const Listing& listing,
                  const std::vector<Index>& candidates, bool is_named, const Context& context) {
  constexpr std::size_t max_sample_size = 5;
  const std::size_t sample_size = std::min(candidates.size(), max_sample_size);
  if (sample_size == 0) return;
  struct MaskPair {
    std::string_view mask;
    std::string_view image{};
  };
  std::map<std::string, MaskPair> pairs;
  for (std::size_t i = 0; i < sample_size; ++i) {
    const std::string_view path = listing.name(candidates[i * candidates.size() / sample_size]);
    pairs.emplace(parse_image_stem(path).key, MaskPair{path});
  }
  for (Index item = 0; item < listing.size(); ++item) {
    if (std::ranges::binary_search(candidates, item)) continue;
    const auto pair = pairs.find(parse_image_stem(listing.name(item)).key);
    if (pair != pairs.end() && pair->second.image.empty()) pair->second.image = listing.name(item);
  }
  const std::size_t max_mismatch_count = is_named ? pairs.size() / 2 : 0;
  std::size_t mismatch_count = 0;
  MaskPair example{};
  for (const MaskPair& pair : pairs | std::views::values) {
    if (!pair.image.empty() && is_mask_of(pair.mask, pair.image, is_named, context))
      example = pair;
    else if (++mismatch_count > max_mismatch_count)
      return;
  }
  throw Error(root.string(), " holds images and their masks, such as ", example.image, " and ",
              example.mask, ". Fovea does not read masks: move them out of the directory");
}

}  // namespace

void reject_named_masks(const fs::path& root, const Listing& listing, const Context& context) {
  std::vector<Index> candidates;
  std::string_view directory;
  bool is_mask_directory = false;
  for (Index item = 0; item < listing.size(); ++item) {
    const std::string_view path = listing.name(item);
    if (const auto parent = get_relative_directory(path, root.native()); parent != directory) {
      directory = parent;
      is_mask_directory = std::ranges::any_of(directory | std::views::split('/'), [](auto name) {
        return get_directory_role(std::string_view(name)) == DirectoryRole::masks;
      });
    }
    if (is_mask_directory || parse_image_stem(path).has_mask_word) candidates.push_back(item);
  }
  reject_masks(root, listing, candidates, true, context);
}

void reject_mask_class(const fs::path& root, const Listing& listing, const Context& context) {
  if (listing.classes.texts().size() != 2) return;
  for (const int label : {0, 1}) {
    std::vector<Index> candidates;
    for (Index item = 0; item < listing.size(); ++item) {
      if (listing.labels_of(item)[0] == label) candidates.push_back(item);
    }
    if (2 * std::ssize(candidates) != listing.size()) return;
    reject_masks(root, listing, candidates, false, context);
  }
}

}  // namespace fovea
