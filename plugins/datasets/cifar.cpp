#include "datasets/cifar.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "datasets/file_kinds.hpp"
#include "datasets/text_lines.hpp"
#include "fovea/text.hpp"

namespace fovea {
namespace {

namespace fs = std::filesystem;

constexpr Index side = 32;
constexpr Index plane = side * side;
constexpr Index record_size = 1 + 3 * plane;

std::vector<fs::path> batches_of(const fs::path& path, Purpose purpose) {
  if (!fs::is_directory(path)) return {path};
  if (purpose != Purpose::train) return {path / "test_batch.bin"};
  std::vector<fs::path> batches;
  for (int number = 1; number <= 5; ++number)
    batches.push_back(path / message("data_batch_", number, ".bin"));
  return batches;
}

std::vector<std::string> class_names(const fs::path& folder) {
  const fs::path file = folder / "batches.meta.txt";
  if (!fs::exists(file))
    return {"airplane", "automobile", "bird",  "cat",  "deer",
            "dog",      "frog",       "horse", "ship", "truck"};
  std::vector<std::string> names;
  for (Line& line : read_lines(file)) names.push_back(std::move(line.text));
  return names;
}

}  // namespace

bool is_cifar(const fs::path& path) {
  if (fs::is_directory(path))
    return fs::exists(path / "data_batch_1.bin") || fs::exists(path / "test_batch.bin");
  return lower_case(path.extension()) == ".bin";
}

Listing read_cifar(const fs::path& path, Purpose purpose) {
  ListingBuilder builder;
  std::vector<std::uint8_t> pixels;
  for (const fs::path& batch : batches_of(path, purpose)) {
    const std::vector<std::string> names = class_names(batch.parent_path());
    const std::size_t size =
        call_with_file_name(batch, [&] { return get_checked_file_size(batch); });
    if (size % record_size != 0)
      throw Error(batch.string(), " is cut short or not a CIFAR-10 batch: its ", size,
                  " bytes are not records of ", record_size);
    const std::string bytes = read_named(batch);
    for (Index item = 0; item < std::ssize(bytes) / record_size; ++item) {
      const char* record = &bytes[item * record_size];
      const auto label = static_cast<std::uint8_t>(record[0]);
      if (label >= names.size())
        throw Error("image ", item, " of ", batch.string(), " has the label ", label,
                    ", and there are ", names.size(), " classes");
      builder.add(message(batch.native(), "#", item), {&names[label], 1});
      pixels.resize(pixels.size() + 3 * plane);
      std::uint8_t* out = &pixels[pixels.size() - 3 * plane];
      for (Index i = 0; i < 3 * plane; ++i) out[i] = record[1 + (2 - i % 3) * plane + i / 3];
    }
  }
  const Shape shape{std::ssize(pixels) / (3 * plane), side, side, 3};
  return std::move(builder).finish({{"pixels", Tensor::of(std::move(pixels), shape)}});
}

}  // namespace fovea
