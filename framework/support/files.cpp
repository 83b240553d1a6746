#include "support/files.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <ios>
#include <mutex>
#include <random>
#include <set>
#include <span>
#include <sstream>
#include <string>
#include <system_error>
#include <utility>

#include "fovea/error.hpp"

namespace fovea {

namespace {

/// Recursive, because a termination handler may run on a thread that holds it.
std::recursive_mutex pending_mutex;
std::set<std::string> pending_paths;
OutputTransaction* active_transaction = nullptr;

void remove_pending_file(const fs::path& path) {
  const std::scoped_lock lock(pending_mutex);
  if (pending_paths.erase(path.native()) > 0) ::unlink(path.c_str());
}

void rename_pending_file(const fs::path& path, const fs::path& target) {
  if (::rename(path.c_str(), target.c_str()) != 0)
    throw Error("cannot write ", target.string(), ": ", std::strerror(errno));
  pending_paths.erase(path.native());
}

/// Copies the owner, group, ACL and mode of `source`, if it exists. Failures, as on file systems
/// without permissions, can only leave the file less accessible.
void copy_permissions(const fs::path& source, int descriptor) {
  constexpr const char* acl_name = "system.posix_acl_access";
  struct stat status{};
  if (::stat(source.c_str(), &status) != 0) return;
  bool keeps_group_access = ::fchown(descriptor, status.st_uid, status.st_gid) == 0 ||
                            ::fchown(descriptor, static_cast<uid_t>(-1), status.st_gid) == 0;
  std::string acl(XATTR_SIZE_MAX, '\0');
  const auto acl_size = ::getxattr(source.c_str(), acl_name, acl.data(), acl.size());
  if (acl_size > 0 && keeps_group_access)
    keeps_group_access = ::fsetxattr(descriptor, acl_name, acl.data(), acl_size, 0) == 0;
  else
    ::fremovexattr(descriptor, acl_name);  // inherited from the directory
  ::fchmod(descriptor, status.st_mode & (keeps_group_access ? 0777 : 0707));
}

}  // namespace

std::string read_file(const fs::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw Error("cannot read ", path.string(), ": ", std::strerror(errno));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return std::move(bytes).str();
}

PendingFile::PendingFile(const fs::path& target) : requested_path_(target), target_(target) {
  std::error_code unchecked;  // `open` reports whatever went wrong
  if (fs::is_symlink(target, unchecked)) target_ = fs::weakly_canonical(target);
  if (fs::exists(target_, unchecked) && !fs::is_regular_file(target_)) {
    throw Error("cannot write ", target.string(), ": it exists and is not a plain file");
  }
  fs::create_directories(target_.parent_path(), unchecked);
  // 64 random bits, since a transaction can hold millions of files in one directory.
  std::random_device random;
  partial_ = target_.parent_path() /
             message(".partial-", random(), "-", random(), target_.extension().string());
  const mode_t mode = fs::exists(target_, unchecked) ? 0600 : 0666;
  const std::scoped_lock lock(pending_mutex);
  descriptor_ = ::open(partial_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (descriptor_ < 0) fail();
  pending_paths.insert(partial_.native());
}

PendingFile::~PendingFile() {
  ::close(descriptor_);
  remove_pending_file(partial_);
}

void PendingFile::abandon_all() {
  pending_mutex.lock();
  std::set<fs::path> directories;
  for (const std::string& path : pending_paths) {
    ::unlink(path.c_str());
    directories.insert(fs::path(path).parent_path());
  }
  // libzip writes to a temporary file of its own, which has one more extension.
  std::error_code error;
  for (const fs::path& directory : directories) {
    for (const auto& entry : fs::directory_iterator(directory / ".", error)) {
      if (pending_paths.contains(directory / entry.path().stem())) ::unlink(entry.path().c_str());
    }
  }
}

void PendingFile::append(std::string_view bytes) {
  write_at(size_, bytes);
  size_ += bytes.size();
}

void PendingFile::write_at(std::size_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) fail();
    bytes.remove_prefix(written);
    offset += written;
  }
}

void PendingFile::commit() {
  // Opened again, because a library that writes by name may have replaced the file.
  ::close(descriptor_);
  descriptor_ = ::open(partial_.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail();
  copy_permissions(target_, descriptor_);
  if (::fsync(descriptor_) != 0) fail();
  const std::scoped_lock lock(pending_mutex);
  if (active_transaction && active_transaction->contains(requested_path_))
    active_transaction->renames_.push_back({partial_, target_});
  else
    rename_pending_file(partial_, target_);
  partial_.clear();
}

void PendingFile::fail() const {
  throw Error("cannot write ", target_.string(), ": ", std::strerror(errno));
}

void write_file(const fs::path& path, std::string_view bytes) {
  PendingFile file(path);
  file.append(bytes);
  file.commit();
}

OutputTransaction::OutputTransaction(const fs::path& directory) {
  if (directory.empty()) return;
  directory_ = directory;
  const std::scoped_lock lock(pending_mutex);
  active_transaction = this;
}

OutputTransaction::~OutputTransaction() {
  const std::scoped_lock lock(pending_mutex);
  if (active_transaction == this) active_transaction = nullptr;
  for (const Rename& rename : renames_) remove_pending_file(rename.source);
}

bool OutputTransaction::contains(const fs::path& path) const {
  std::error_code error;
  for (fs::path ancestor = fs::absolute(path); ancestor.has_relative_path();) {
    if (ancestor.filename() == "..") return false;
    ancestor = ancestor.parent_path();
    if (fs::equivalent(ancestor, directory_, error)) return true;
  }
  return false;
}

void OutputTransaction::commit() {
  // The lock makes `abandon_all` wait until all files are renamed.
  std::unique_lock lock(pending_mutex);
  // A new directory entry can fail on a full disk. Those go first, since they can be undone.
  const auto replacements = std::ranges::stable_partition(
      renames_, [](const Rename& rename) { return !fs::exists(rename.target); });
  const std::span additions(renames_.begin(), replacements.begin());
  try {
    for (const auto& [source, target] : renames_) rename_pending_file(source, target);
  } catch (const Error&) {
    for (const Rename& addition : additions) ::unlink(addition.target.c_str());
    throw;
  }
  renames_.clear();
  const auto callbacks = std::exchange(callbacks_, {});
  lock.unlock();
  for (const auto& callback : callbacks) callback();
}

void OutputTransaction::call_after_commit(const fs::path& path, std::function<void()> callback) {
  std::unique_lock lock(pending_mutex);
  if (active_transaction && active_transaction->contains(path))
    return active_transaction->callbacks_.push_back(std::move(callback));
  lock.unlock();
  callback();
}

}  // namespace fovea
