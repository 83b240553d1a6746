// The binary version of CIFAR-10.
#pragma once

#include <filesystem>

#include "fovea/listing.hpp"

namespace fovea {

/// A .bin file, or a folder that holds data_batch_1.bin or test_batch.bin.
bool is_cifar(const std::filesystem::path& path);

/// A folder stands for its data batches in training, and otherwise for its test batch. The listing
/// carries the tensor "pixels", u8 of items x 32 x 32 x BGR.
Listing read_cifar(const std::filesystem::path& path, Purpose purpose);

}  // namespace fovea
