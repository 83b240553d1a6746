#include "host/spill_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <span>

namespace fovea::host {

SpillFile::SpillFile() {
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen && *chosen != '\0' ? chosen : "/var/tmp";
  std::string name = folder_ + "/fovea-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail();
  unlink(name.c_str());
}

SpillFile::~SpillFile() {
  close(descriptor_);
}

void SpillFile::write(Index offset, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const auto written = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (written < 0) fail();
    bytes = bytes.subspan(written);
    offset += written;
  }
}

std::shared_ptr<char> SpillFile::map(Index size) const {
  if (size == 0) return nullptr;
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) fail();
  return {static_cast<char*>(start), [size](char* mapped) { munmap(mapped, size); }};
}

void SpillFile::fail() const {
  throw FatalError("the rows exceed the memory budget, and cannot be kept in ", folder_, ": ",
                   std::strerror(errno), ". Name another folder in TMPDIR, or raise --memory");
}

}  // namespace fovea::host
