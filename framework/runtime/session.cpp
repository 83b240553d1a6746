#include "runtime/session.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "runtime/activity.hpp"
#include "runtime/cgroups.hpp"

namespace fovea {

int get_default_thread_count(int process_count, const fs::path& root) {
  const double quota = std::ceil(read_cgroup_cpu_quota(root) / process_count);
  return static_cast<int>(std::min<double>(quota, tbb::info::default_concurrency()));
}

struct Session::Arena : tbb::task_arena {
  using task_arena::task_arena;
};

Session::Session(SessionOptions options)
    : options_(std::move(options)),
      arena_(std::make_unique<Arena>(options_.threads > 0 ? options_.threads
                                                          : get_default_thread_count())),
      threads_(arena_->max_concurrency()) {}

Session::~Session() = default;

int Session::threads() const {
  return threads_;
}

void Session::execute(const std::function<void()>& work) {
  arena_->execute(work);
}

void Session::note(std::string_view text) {
  const std::scoped_lock lock(observer_mutex_);
  if (options_.observer) options_.observer->note(text);
}

void Session::note_written(const fs::path& path, std::string_view suffix) {
  OutputTransaction::call_after_commit(
      path, [this, text = message("wrote ", path.string(), suffix)] { note(text); });
}

void Session::warning(std::string_view text) {
  const std::scoped_lock lock(observer_mutex_);
  if (options_.observer && warned_.emplace(text).second) options_.observer->warning(text);
}

void Session::report_progress(std::string_view task, Index done, Index total) {
  const std::scoped_lock lock(observer_mutex_);
  if (options_.observer) options_.observer->progress(task, done, total);
}

void Session::log(std::string_view node, int level, std::string_view text) {
  constexpr std::size_t most_remarks = 1000;
  if (level == FOVEA_NOTE) return note(message(node, ": ", text));
  // A node also reports an optional file that is missing, so that the cache sees it appear.
  if (std::error_code error; level == FOVEA_READ_FILE && std::filesystem::exists(text, error))
    note(message(node, ": embeds ", text));
  if (level == FOVEA_WARNING) warning(message(node, ": ", text));
  const std::scoped_lock lock(observer_mutex_);
  if (level != FOVEA_WARNING || remarks_.size() < most_remarks)
    remarks_.push_back({std::string(node), level, std::string(text)});
}

std::vector<Remark> Session::take_remarks() {
  const std::scoped_lock lock(observer_mutex_);
  return std::exchange(remarks_, {});
}

void Session::progress(std::string_view node, Index done, Index total) {
  report_progress(message("fitting ", node), done, total);
}

void Session::parallel_for(Index count, const std::function<void(Index)>& body) {
  const Activity* caller = Activity::current();
  // host::Call reads errno on the calling thread, and the bodies set it on other threads.
  std::atomic<int> error_number = errno;
  const auto step = [&](Index index) {
    const Activity activity(caller ? caller->node : "", caller ? caller->item : "");
    tbb::this_task_arena::isolate([&] {
      errno = 0;
      body(index);
      if (host::is_resource_error(errno)) error_number = errno;
    });
  };
  execute([&] {
    // Otherwise an exception in an enclosing task would end this loop early without an error, and
    // the node's incomplete output could be cached.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::this_task_arena::isolate(
        [&] { tbb::parallel_for(Index{0}, count, step, tbb::simple_partitioner(), context); });
  });
  errno = error_number;
}

const char* Session::output_file(std::string_view node, std::string_view suffix) {
  return files_.for_node(node, suffix);
}

const char* Session::item_file(std::string_view node, std::string_view suffix) {
  const Activity* activity = Activity::current();
  return files_.for_item(node, activity ? activity->item : "", suffix);
}

void Session::commit_files() {
  for (const fs::path& written : files_.commit()) note_written(written);
}

}  // namespace fovea
