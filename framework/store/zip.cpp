#include "store/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace fovea {
namespace {

// A model that someone has zipped again with compression still opens, but a small file cannot
// claim unbounded memory.
constexpr std::uintmax_t most_compression = 100;
constexpr zip_uint16_t first_dos_date = (1 << 5) | 1;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive open_archive(const fs::path& file, int flags) {
  int code = 0;
  Archive archive(zip_open(file.c_str(), flags, &code), zip_discard);
  if (!archive) {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    throw Error(reason);
  }
  return archive;
}

zip_buffer_fragment_t fragment(std::span<const char> bytes) {
  return {reinterpret_cast<zip_uint8_t*>(const_cast<char*>(bytes.data())), bytes.size()};
}

bool add(zip_t* archive, const ZipEntry& entry) {
  std::vector parts{fragment(entry.head), fragment(entry.body.bytes())};
  // libzip 1.7 reads out of bounds after an empty fragment.
  std::erase_if(parts, [](const zip_buffer_fragment_t& part) { return part.length == 0; });
  zip_source_t* source = zip_source_buffer_fragment(archive, parts.data(), parts.size(), 0);
  const zip_int64_t index = source ? zip_file_add(archive, entry.name.c_str(), source, 0) : -1;
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  return zip_set_file_compression(archive, index, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, index, 0, first_dos_date, 0) == 0;
}

}  // namespace

void write_zip(const std::vector<ZipEntry>& entries, const fs::path& file) {
  PendingFile pending(file);
  Archive archive = open_archive(pending.path(), ZIP_TRUNCATE);
  const auto added = [&](const ZipEntry& entry) { return add(archive.get(), entry); };
  if (!std::all_of(entries.begin(), entries.end(), added) || zip_close(archive.get()) != 0) {
    throw Error("cannot write ", file.string(), ": ", zip_strerror(archive.get()));
  }
  std::ignore = archive.release();  // zip_close freed it
  pending.commit();
}

ZipReader::ZipReader(const fs::path& file)
    : archive_(open_archive(file, ZIP_RDONLY)),
      remaining_bytes_(most_compression * fs::file_size(file)) {}

Tensor ZipReader::read(const std::string& name) const {
  zip_stat_t entry;
  if (zip_stat(archive_.get(), name.c_str(), 0, &entry) != 0) throw Error("it lacks ", name);
  if (!visited_indices_.insert(entry.index).second)
    throw Error("entry ", name, " is listed more than once");
  if (entry.size > remaining_bytes_) {
    throw Error("entry ", name, " claims ", entry.size, " bytes; all entries together may have ",
                most_compression, " times the size of the file");
  }
  remaining_bytes_ -= entry.size;
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream(
      zip_fopen_index(archive_.get(), entry.index, 0), zip_fclose);
  if (!stream) throw Error(name, ": ", zip_strerror(archive_.get()));
  const auto size = static_cast<Index>(entry.size);
  Array<std::uint8_t> bytes({size});
  if (zip_fread(stream.get(), bytes.data(), size) != size) throw Error(name, " is cut short");
  return std::move(bytes).freeze();
}

}  // namespace fovea
