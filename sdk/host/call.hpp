#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/tensor.hpp"

namespace fovea::host {

/// What a host lends to nodes. These defaults are serial and silent. Any thread may call them.
class Services {
 public:
  virtual ~Services() = default;

  virtual void log(std::string_view /*node*/, int /*level*/, std::string_view /*text*/) {}
  virtual void progress(std::string_view /*node*/, Index /*done*/, Index /*total*/) {}
  virtual bool cancelled() const { return false; }
  virtual int threads() const { return 1; }
  /// Waits for room for a call's scratch memory, which `release` gives back.
  virtual void reserve(Index /*bytes*/) {}
  virtual void release(Index /*bytes*/) {}
  virtual void parallel_for(Index count, const std::function<void(Index)>& body) {
    for (Index index = 0; index < count; ++index) body(index);
  }
  virtual const char* output_file(std::string_view /*node*/, std::string_view /*suffix*/) {
    return nullptr;
  }
  virtual const char* item_file(std::string_view /*node*/, std::string_view /*suffix*/) {
    return nullptr;
  }

  void set_classes(std::vector<std::string> classes);
  std::span<const char* const> classes() const { return class_pointers_; }

 private:
  std::vector<std::string> classes_;
  std::vector<const char*> class_pointers_;
};

/// Whether an errno value means exhausted memory, file descriptors or disk space.
bool is_resource_error(int error_number);

/// The host's side of one call into a node.
class Call : public fovea_host {
 public:
  Call(Services& services, std::string_view node);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (reserved_ > 0) services_.release(reserved_);
  }

  /// Unless `status` is 0, throws the node's message: as FatalError if the node called `fail_run`
  /// or the call left a resource error in errno, and otherwise as Error.
  void check(int status) const;

 private:
  static const Call& of(const fovea_host* host) { return *static_cast<const Call*>(host); }

  Services& services_;
  std::string_view node_;
  mutable std::string failure_;
  mutable bool is_fatal_ = false;
  mutable Index reserved_ = 0;
};

}  // namespace fovea::host
