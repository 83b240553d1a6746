#include "store/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "store/bundle.hpp"
#include "support/usage_error.hpp"

namespace fovea {
namespace {

/// Each line is a number of bytes that were added, so that the total is known without listing the
/// entries.
constexpr const char* ledger_name = "ledger";
constexpr std::uintmax_t most_unaccounted = 64 << 20;
constexpr std::uintmax_t least_free_space = 1 << 30;
constexpr std::size_t key_length = 32;

/// Writing costs about twice what reading does, and most entries are never read.
constexpr double least_saving = 5;

std::uintmax_t on_disk(std::uintmax_t bytes) {
  constexpr std::uintmax_t block = 4096;
  return (bytes + block - 1) / block * block;
}

std::optional<Tensor> read_and_touch(const fs::path& file) {
  const std::unique_ptr<FILE, int (*)(FILE*)> in(std::fopen(file.c_str(), "rbe"), std::fclose);
  struct stat status{};
  if (!in || fstat(fileno(in.get()), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  Array<std::uint8_t> bytes({status.st_size});
  if (std::fread(bytes.data(), 1, status.st_size, in.get()) !=
      static_cast<std::size_t>(status.st_size))
    return std::nullopt;
  futimens(fileno(in.get()), nullptr);
  return std::move(bytes).freeze();
}

/// Without fsync: after a power cut, the checksum shows what was lost.
bool write_whole(const fs::path& file, const std::vector<std::string_view>& parts) {
  static const unsigned process = std::random_device()();
  const fs::path partial = message(file.native(), ".", process, ".", gettid());
  std::ofstream out(partial, std::ios::binary);
  for (const std::string_view part : parts) out << part;
  out.close();
  if (out && std::rename(partial.c_str(), file.c_str()) == 0) return true;
  const int reason = errno;
  unlink(partial.c_str());
  errno = reason;
  return false;
}

/// Only its owner may look in, since entries tell what the images show.
void make_shelf(const fs::path& shelf) {
  std::error_code unchecked;  // writing reports whatever went wrong
  fs::create_directories(shelf.parent_path().parent_path(), unchecked);
  mkdir(shelf.parent_path().c_str(), S_IRWXU);
  mkdir(shelf.c_str(), S_IRWXU | S_IRWXG);
}

fs::path find_existing_ancestor(const fs::path& path) {
  std::error_code error;
  fs::path ancestor = fs::absolute(path, error);
  while (ancestor.has_relative_path() && !fs::exists(ancestor, error))
    ancestor = ancestor.parent_path();
  return ancestor;
}

/// UINTMAX_MAX if it is unknown.
std::uintmax_t get_available_bytes(const fs::path& path) {
  std::error_code error;
  return fs::space(find_existing_ancestor(path), error).available;
}

dev_t get_device_id(const fs::path& path) {
  struct stat status{};
  stat(find_existing_ancestor(path).c_str(), &status);
  return status.st_dev;
}

struct Entry {
  fs::file_time_type used;
  std::uintmax_t bytes;
  fs::path file;
};

}  // namespace

fs::path Cache::usual_folder() {
  const char* base = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  return (base && *base != '\0' ? fs::path(base) : fs::path(home ? home : ".") / ".cache") /
         "fovea/results";
}

std::uintmax_t Cache::usual_limit() {
  const char* given = std::getenv("FOVEA_CACHE_GB");
  const std::string_view text = given && *given != '\0' ? given : "10";
  double gigabytes = -1;
  if (std::from_chars(text.begin(), text.end(), gigabytes).ptr != text.end() ||
      !(gigabytes >= 0 && gigabytes <= 1e9))
    throw UsageError("FOVEA_CACHE_GB must be a number of gigabytes, not '", text, "'");
  return static_cast<std::uintmax_t>(gigabytes * 1e9);
}

Cache::Cache(fs::path folder, std::uintmax_t limit,
             std::function<void(const std::string&)> on_trouble)
    : folder_(std::move(folder)), limit_(limit), on_trouble_(std::move(on_trouble)) {}

Cache::~Cache() {
  on_trouble_ = nullptr;
  if (unaccounted_ > 0) settle_accounts();
}

bool Cache::has_shelf(const Key& shelf) const {
  return access((folder_ / shelf.hex()).c_str(), F_OK) == 0;
}

std::optional<std::vector<Value>> Cache::read(const Key& shelf, const Key& entry) const {
  const std::optional<Tensor> bytes = read_and_touch(folder_ / shelf.hex() / entry.hex());
  return bytes ? unbundle(*bytes, shelf.with(entry)) : std::nullopt;
}

void Cache::write(const Key& shelf, const Key& entry, std::span<const Value> values, bool minor) {
  if (!writing_ || (minor && written_ > limit_ / 2)) return;
  std::string header;
  const std::vector<std::string_view> parts = bundle(values, shelf.with(entry), header);
  std::uintmax_t bytes = 0;
  for (const std::string_view part : parts) bytes += part.size();
  if (bytes > limit_ / 2) return;
  if (get_available_bytes(folder_) < least_free_space + bytes)
    return give_up("the disk would have under 1 GB free");
  const fs::path file = folder_ / shelf.hex() / entry.hex();
  if (!write_whole(file, parts)) {
    make_shelf(file.parent_path());
    if (!write_whole(file, parts)) return give_up(std::strerror(errno));
  }
  written_ += on_disk(bytes);
  const auto unaccounted_bytes = unaccounted_ += on_disk(bytes);
  if (unaccounted_bytes > std::min(most_unaccounted, limit_ / 10)) settle_accounts();
}

double Cache::seconds_to_read(std::span<const Value> values) {
  double seconds = 30e-6;
  for (const Value& value : values) {
    for (const Field& field : value.fields())
      seconds += 1e-9 * static_cast<double>(field.tensor.bytes().size());
  }
  return seconds;
}

bool Cache::is_worth_keeping(std::span<const Value> values, double seconds_to_compute) {
  return seconds_to_compute > least_saving * seconds_to_read({}) &&
         seconds_to_compute > least_saving * seconds_to_read(values);
}

void Cache::settle_accounts() {
  const std::scoped_lock lock(accounts_mutex_);
  std::ofstream(folder_ / ledger_name, std::ios::app) << message(unaccounted_.exchange(0), "\n");
  std::ifstream ledger(folder_ / ledger_name);
  std::uintmax_t total = 0;
  for (std::uintmax_t added = 0; ledger >> added;) total += added;
  if (total > limit_ || !ledger.eof()) shrink_to(limit_ / 5 * 4);
}

void Cache::make_space_for(const fs::path& file, std::uintmax_t bytes) {
  const std::uintmax_t available = get_available_bytes(file);
  if (available >= bytes || get_device_id(file) != get_device_id(folder_)) return;
  const std::scoped_lock lock(accounts_mutex_);
  const std::uintmax_t cached = shrink_to(UINTMAX_MAX).bytes;
  shrink_to(cached - std::min(cached, bytes - available));
}

Cache::Usage Cache::shrink_to(std::uintmax_t bytes) {
  std::error_code gone;  // another process may be doing the same
  std::vector<fs::path> shelves;
  std::vector<Entry> entries;
  for (fs::directory_iterator shelf(folder_, gone); shelf != fs::directory_iterator();
       shelf.increment(gone)) {
    if (shelf->path().filename().native().size() != key_length || shelf->is_symlink(gone)) continue;
    for (fs::directory_iterator file(shelves.emplace_back(shelf->path()), gone);
         file != fs::directory_iterator(); file.increment(gone)) {
      const std::uintmax_t size = file->file_size(gone);
      if (!gone) entries.push_back({file->last_write_time(gone), on_disk(size), file->path()});
    }
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry& a, const Entry& b) { return a.used > b.used; });
  Usage kept;
  bool full = false;
  for (const Entry& entry : entries) {
    full |= kept.bytes + entry.bytes > bytes || bytes == 0;
    if (!full || !fs::remove(entry.file, gone)) kept = {kept.entries + 1, kept.bytes + entry.bytes};
  }
  for (const fs::path& shelf : shelves) rmdir(shelf.c_str());
  std::ofstream(folder_ / ledger_name) << message(kept.bytes, "\n");
  return kept;
}

void Cache::give_up(const std::string& reason) {
  if (writing_.exchange(false) && on_trouble_)
    on_trouble_(
        message("going on without writing to the cache in ", folder_.string(), ": ", reason));
}

}  // namespace fovea
