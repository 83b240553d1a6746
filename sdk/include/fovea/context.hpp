#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <optional>
#include <span>
#include <string>

#include "fovea/tensor.hpp"

namespace fovea {

/// The host's services, for the length of one call. A default one is serial and silent, so an
/// algorithm that takes a Context also runs without a host.
class Context {
 public:
  Context() = default;
  explicit Context(const fovea_host* host) : host_(host) {}

  /// The sorted names of the classes being fitted. In evaluation, names the model lacks follow.
  std::span<const char* const> classes() const {
    return host_ ? std::span(host_->classes, host_->class_count) : std::span<const char* const>();
  }

  void note(const std::string& text) const {
    if (host_) host_->log(host_, FOVEA_NOTE, text.c_str());
  }
  void warn(const std::string& text) const {
    if (host_) host_->log(host_, FOVEA_WARNING, text.c_str());
  }
  /// Ends a fit; the results show it. `how` is a few words, such as "12 iterations".
  void conclude(bool converged, const std::string& how) const {
    if (host_) host_->log(host_, converged ? FOVEA_CONVERGED : FOVEA_NOT_CONVERGED, how.c_str());
  }
  /// Says that a file went into the state. The user is told, and the cache sees when it changes.
  void embeds(const std::string& path) const {
    if (host_) host_->log(host_, FOVEA_READ_FILE, path.c_str());
  }
  void progress(Index done, Index total) const {
    if (host_) host_->progress(host_, done, total);
  }
  /// Long loops call this now and then.
  void throw_if_cancelled() const {
    if (host_ && host_->cancelled(host_) != 0) throw Error("cancelled");
  }

  /// Where to write this node's file, or nothing when the caller named no output folder.
  std::optional<std::string> output_file(const char* suffix) const {
    const char* path = host_ ? host_->output_file(host_, suffix) : nullptr;
    return path ? std::optional<std::string>(path) : std::nullopt;
  }

  /// The same for a Serial's file about the current item; the frames of a stream share one. Close
  /// the file before asking for another, and remove it if it could not be written.
  std::optional<std::string> item_file(const char* suffix) const {
    const char* path = host_ ? host_->item_file(host_, suffix) : nullptr;
    return path ? std::optional<std::string>(path) : std::nullopt;
  }

  /// How many threads a library with its own pool may use during `update`.
  int threads() const { return host_ ? host_->threads : 1; }

  /// Declares scratch memory that grows with the image. Call it once, before allocating and outside
  /// `parallel_for`: it waits while other items leave no room in the run's budget.
  void reserve(Index bytes) const {
    if (host_) host_->reserve(host_, bytes);
  }

  /// Calls `body(index)` for each index below `count`, in parallel, and passes on an exception.
  template <class Body>
  void parallel_for(Index count, const Body& body) const {
    if (!host_ || count == 1) {
      for (Index index = 0; index < count; ++index) body(index);
      return;
    }
    struct Loop {
      const Context& context;
      const Body& body;
      std::atomic<bool> failed{false};
      std::exception_ptr error{};
    } shared{*this, body};
    const auto step = [](void* data, Index index) {
      Loop& loop = *static_cast<Loop*>(data);
      try {
        loop.context.throw_if_cancelled();
        if (!loop.failed) loop.body(index);
      } catch (...) {
        if (!loop.failed.exchange(true)) loop.error = std::current_exception();
      }
    };
    host_->parallel_for(host_, count, step, &shared);
    if (shared.error) std::rethrow_exception(shared.error);
  }

  /// Calls `body(first, count)` for fixed chunks, so results do not depend on the threads.
  template <class Body>
  void parallel_chunks(Index total, Index chunk, const Body& body) const {
    parallel_for((total + chunk - 1) / chunk,
                 [&](Index index) { body(index * chunk, std::min(chunk, total - index * chunk)); });
  }

 private:
  const fovea_host* host_ = nullptr;
};

}  // namespace fovea
