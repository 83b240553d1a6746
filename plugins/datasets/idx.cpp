#include "datasets/idx.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <memory>
#include <new>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "common/files.hpp"
#include "datasets/decode.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr std::uint8_t unsigned_bytes = 0x08;
constexpr Index max_idx_item_count = 10'000'000;

/// zlib also reads files that are not compressed.
class IdxFile {
 public:
  explicit IdxFile(const fs::path& path) : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (!file_) throw_file_error("cannot read " + path.string(), {errno, std::generic_category()});
  }

  /// The number of axes, or 0 if this is not an IDX file of bytes.
  int read_rank() {
    std::array<std::uint8_t, 4> magic{};
    return read(magic) && magic[0] == 0 && magic[1] == 0 && magic[2] == unsigned_bytes ? magic[3]
                                                                                       : 0;
  }

  Tensor read_tensor(int rank, const char* content) {
    if (read_rank() != rank) throw Error(path_.string(), " is not an IDX file of ", content);
    std::vector<Index> sizes;
    for (std::array<std::uint8_t, 4> big_endian{}; std::ssize(sizes) < rank;) {
      require(big_endian);
      sizes.push_back(Index{big_endian[0]} << 24 | big_endian[1] << 16 | big_endian[2] << 8 |
                      big_endian[3]);
    }
    const Shape shape(sizes);
    if (shape.size() == 0) throw Error(path_.string(), " holds no ", content);
    call_with_file_name(path_, [&] { check_limits(shape); });
    // Grown as the bytes arrive, so that a false header cannot claim the memory.
    std::vector<std::uint8_t> bytes;
    while (std::ssize(bytes) < shape.size()) {
      const Index done = std::ssize(bytes);
      bytes.resize(std::min(shape.size(), done + std::clamp<Index>(done, 1 << 16, 1 << 26)));
      require(std::span(bytes).subspan(done));
    }
    std::uint8_t more = 0;  // reading on also makes zlib verify its checksum
    if (gzread(file_.get(), &more, 1) != 0)
      throw Error(path_.string(), " is damaged, or longer than its header says");
    return Tensor::of(std::move(bytes), shape);
  }

 private:
  void check_limits(const Shape& shape) {
    if (shape.rank() == 3) check_pixel_count(shape[2], shape[1]);
    if (shape[0] > max_idx_item_count)
      throw Error("the header declares ", shape[0], " items, and the limit is ",
                  max_idx_item_count);
    // The size of an uncompressed file already bounds the memory that it takes.
    if (gzdirect(file_.get()) == 0 && static_cast<std::uintmax_t>(shape.size()) > max_file_size) {
      throw Error("the header declares ", shape.size(),
                  " bytes, and the limit for a gzipped file is 2 GB. Decompress the file");
    }
  }

  bool read(std::span<std::uint8_t> bytes) {
    if (gzread(file_.get(), bytes.data(), bytes.size()) == std::ssize(bytes)) return true;
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    return false;
  }
  void require(std::span<std::uint8_t> bytes) {
    if (!read(bytes)) throw Error(path_.string(), " is damaged or cut short");
  }

  fs::path path_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_;
};

fs::path labels_beside(const fs::path& images) {
  std::string name = images.filename();
  for (const auto& [from, to] : {std::pair{"images", "labels"}, std::pair{"idx3", "idx1"}}) {
    if (const std::size_t at = name.rfind(from); at != std::string::npos)
      name.replace(at, std::string_view(from).size(), to);
  }
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  for (const char* suffix : {"", ".gz"}) {
    fs::path labels = images.parent_path() / (name + suffix);
    if (labels != images && fs::is_regular_file(labels)) return labels;
  }
  throw Error(
      "found no labels for ", images.string(),
      ". They belong beside it, named as it is with 'labels' for 'images' and 'idx1' for 'idx3'");
}

}  // namespace

bool is_idx_file(const fs::path& file) {
  return !read_file_prefix(file, 1).empty() && IdxFile(file).read_rank() > 0;
}

Listing read_idx(const fs::path& images, bool with_labels) {
  const Tensor pixels = IdxFile(images).read_tensor(3, "grey images");
  const Tensor labels =
      with_labels ? IdxFile(labels_beside(images)).read_tensor(1, "labels") : Tensor();
  if (labels && labels.size() != pixels.rows()) {
    throw Error(images.string(), " has ", pixels.rows(), " images and ", labels.size(), " labels");
  }
  ListingBuilder builder;
  for (Index item = 0; item < pixels.rows(); ++item) {
    const std::string label = labels ? message(labels.values<std::uint8_t>()[item]) : "";
    builder.add(message(images.native(), "#", item), {&label, labels ? 1U : 0U});
  }
  return std::move(builder).finish({{"pixels", pixels}});
}

}  // namespace fovea
