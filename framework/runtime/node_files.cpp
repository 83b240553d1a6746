#include "runtime/node_files.hpp"

#include <algorithm>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "fovea/error.hpp"

namespace fovea {
namespace {

std::string flat(std::string name) {
  std::replace(name.begin(), name.end(), '/', '.');
  return name;
}

}  // namespace

const char* NodeFiles::for_node(std::string_view node, std::string_view suffix) noexcept {
  return open(folder_ / flat(message(node, suffix)), "", "");
}

const char* NodeFiles::for_item(std::string_view node, std::string_view item,
                                std::string_view suffix) noexcept {
  return open(folder_ / flat(message(node)), item.empty() ? "item" : item, suffix);
}

fs::path NodeFiles::unused_name(const fs::path& folder, std::string_view item,
                                std::string_view suffix) {
  const std::string stem = fs::path(item).stem();
  int& uses = names_[folder / flat(message(stem, suffix))];
  fs::path name = folder / flat(message(stem, suffix));
  while (uses++ > 0) {
    name = folder / flat(message(stem, "-", uses, suffix));
    if (names_.emplace(name, 1).second) break;
  }
  std::error_code absent;
  if (fs::equivalent(name, item, absent))
    throw Error("writing ", name.string(), " would replace the input");
  return name;
}

const char* NodeFiles::open(const fs::path& place, std::string_view item,
                            std::string_view suffix) noexcept {
  const std::scoped_lock lock(mutex_);
  if (folder_.empty() || error_) return nullptr;
  try {
    Open& current = open_[place];
    if (!current.file || current.item != item) {
      close(place, current);
      current = {std::string(item), std::make_unique<PendingFile>(
                                        item.empty() ? place : unused_name(place, item, suffix))};
    }
    return current.file->path().c_str();
  } catch (const std::exception&) {
    error_ = std::current_exception();
    return nullptr;
  }
}

void NodeFiles::close(const fs::path& place, Open& open) {
  if (!open.file || !fs::exists(open.file->path())) return;  // the node has given it up
  open.file->commit();
  written_.insert(place);
}

std::set<fs::path> NodeFiles::commit() {
  if (error_) std::rethrow_exception(error_);
  for (auto& [place, current] : open_) close(place, current);
  open_.clear();
  return std::exchange(written_, {});
}

}  // namespace fovea
