// Dependencies are read from ELF headers, because loading a module such as the image codecs takes
// longer than a run whose results are cached.
#include "runtime/library_key.hpp"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <ios>
#include <istream>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace fovea {
namespace {

struct SharedLibrary {
  Elf64_Half machine = EM_NONE;
  std::string build_id;
  std::vector<std::string> needed_names;
  std::string rpath;    ///< searched before LD_LIBRARY_PATH
  std::string runpath;  ///< searched after it
};

/// Returns zeros if the file is too short.
template <class Record>
Record read_record(std::istream& file, std::uint64_t offset) {
  Record record{};
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(&record), sizeof record);
  return file ? record : Record{};
}

std::string read_build_id(std::istream& file, const Elf64_Phdr& segment) {
  const std::uint64_t alignment = std::max<std::uint64_t>(segment.p_align, 4);
  const auto align = [&](std::uint64_t size) { return size + (-size % alignment); };
  for (std::uint64_t offset = 0; file && offset + sizeof(Elf64_Nhdr) <= segment.p_filesz;) {
    const auto note = read_record<Elf64_Nhdr>(file, segment.p_offset + offset);
    offset = align(offset + sizeof note + note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU) {
      std::string id(std::min(note.n_descsz, 64U), '\0');
      file.seekg(static_cast<std::streamoff>(segment.p_offset + offset))
          .read(id.data(), std::ssize(id));
      return id;
    }
    offset = align(offset + note.n_descsz);
  }
  return "";
}

std::vector<Elf64_Dyn> read_dynamic_entries(std::ifstream& file, const Elf64_Phdr& segment) {
  std::vector<Elf64_Dyn> entries;
  file.seekg(static_cast<std::streamoff>(segment.p_offset));
  for (Elf64_Dyn entry{};
       file.read(reinterpret_cast<char*>(&entry), sizeof entry) && entry.d_tag != DT_NULL;)
    entries.push_back(entry);
  return entries;
}

/// A file that is not 64-bit ELF gives an empty result.
SharedLibrary read_shared_library(const fs::path& path) {
  SharedLibrary library;
  std::ifstream file(path, std::ios::binary);
  const auto header = read_record<Elf64_Ehdr>(file, 0);
  if (header.e_phentsize != sizeof(Elf64_Phdr)) return library;
  library.machine = header.e_machine;
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  file.seekg(static_cast<std::streamoff>(header.e_phoff))
      .read(reinterpret_cast<char*>(segments.data()), std::ssize(segments) * header.e_phentsize);

  std::vector<Elf64_Dyn> entries;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_NOTE && library.build_id.empty())
      library.build_id = read_build_id(file, segment);
    if (segment.p_type == PT_DYNAMIC) entries = read_dynamic_entries(file, segment);
  }

  const auto string_table = std::ranges::find(entries, DT_STRTAB, &Elf64_Dyn::d_tag);
  if (string_table == entries.end()) return library;
  const auto read_string = [&](const Elf64_Dyn& entry) {
    const std::uint64_t address = string_table->d_un.d_ptr + entry.d_un.d_val;
    std::string text;
    for (const Elf64_Phdr& segment : segments) {
      if (segment.p_type != PT_LOAD || address - segment.p_vaddr >= segment.p_filesz) continue;
      file.seekg(static_cast<std::streamoff>(address - segment.p_vaddr + segment.p_offset));
      std::getline(file, text, '\0');
    }
    for (const char* variable : {"$ORIGIN", "${ORIGIN}"})
      boost::replace_all(text, variable, path.parent_path().native());
    return text;
  };
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) library.needed_names.push_back(read_string(entry));
    if (entry.d_tag == DT_RPATH) library.rpath = read_string(entry);
    if (entry.d_tag == DT_RUNPATH) library.runpath = read_string(entry);
  }
  return library;
}

/// Paths by file name.
using LibraryIndex = std::multimap<std::string, std::string>;

void add_to_index(LibraryIndex& index, const std::string& path) {
  index.emplace(path.substr(path.rfind('/') + 1), path);
}

LibraryIndex list_loaded_libraries() {
  LibraryIndex index;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
        add_to_index(*static_cast<LibraryIndex*>(data), info->dlpi_name);
        return 0;
      },
      &index);
  return index;
}

/// Every version of the loader's cache stores absolute paths as null-terminated strings.
LibraryIndex list_installed_libraries() {
  LibraryIndex index;
  std::ifstream cache("/etc/ld.so.cache", std::ios::binary);
  for (std::string text; std::getline(cache, text, '\0');) {
    if (text.starts_with('/')) add_to_index(index, text);
  }
  return index;
}

/// Searches in the order of ld.so(8). The loader's cache may give several candidates.
std::vector<fs::path> resolve_library(const std::string& name, const SharedLibrary& dependent,
                                      const LibraryIndex& loaded) {
  if (name.contains('/')) return {name};
  if (const auto entry = loaded.find(name); entry != loaded.end()) return {entry->second};
  const char* variable = std::getenv("LD_LIBRARY_PATH");
  const std::string search_path =
      message(dependent.rpath, ":", variable ? variable : "", ":", dependent.runpath);
  for (const auto directory : std::views::split(search_path, ':')) {
    if (directory.empty()) continue;
    const fs::path path = fs::path(std::string_view(directory)) / name;
    if (std::error_code error; fs::exists(path, error)) return {path};
  }
  static const LibraryIndex installed = list_installed_libraries();
  const auto [first, last] = installed.equal_range(name);
  std::vector<fs::path> candidates;
  for (auto entry = first; entry != last; ++entry) candidates.emplace_back(entry->second);
  return candidates;
}

/// Without a build ID, the size and the modification time identify the build.
Key add_build(const Key& key, const fs::path& path, const SharedLibrary& library) {
  if (!library.build_id.empty()) return key.with(library.build_id);
  std::error_code error;
  return key.with(fs::file_size(path, error))
      .with(fs::last_write_time(path, error).time_since_epoch().count());
}

Key compute_library_key(const fs::path& file) {
  std::set<fs::path> modules;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(file.parent_path() / file.stem(), error)) {
    if (entry.path().filename().native().contains(".so")) modules.insert(entry.path());
  }
  std::vector queue{file};
  queue.insert(queue.end(), modules.begin(), modules.end());

  static std::map<fs::path, SharedLibrary> libraries;
  const LibraryIndex loaded = list_loaded_libraries();
  std::set<std::string> visited_names;
  Key key = Key().with_content(file);
  for (std::size_t i = 0; i < queue.size(); ++i) {
    if (!libraries.contains(queue[i])) libraries.emplace(queue[i], read_shared_library(queue[i]));
    const SharedLibrary& library = libraries.at(queue[i]);
    // The loader's cache also lists the libraries of other architectures.
    if (library.machine != libraries.at(file).machine) continue;
    if (i > 0) key = add_build(key, queue[i], library);
    for (const std::string& name : library.needed_names) {
      if (visited_names.insert(name).second)
        queue.append_range(resolve_library(name, library, loaded));
    }
  }
  return key;
}

}  // namespace

Key get_library_key(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, Key> keys;
  const std::scoped_lock lock(mutex);
  if (!keys.contains(file)) keys.emplace(file, compute_library_key(file));
  return keys.at(file);
}

}  // namespace fovea
