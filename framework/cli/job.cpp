#include "cli/job.hpp"

#include <oneapi/tbb/global_control.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <system_error>
#include <vector>

#include "report/timing.hpp"
#include "store/cache.hpp"

namespace fovea::cli {
std::shared_ptr<const Registry> open_registry(const Arguments& arguments) {
  auto registry = std::make_shared<Registry>(
      std::vector<fs::path>(arguments.plugin_paths.begin(), arguments.plugin_paths.end()));
  for (const std::string& problem : registry->problems()) Terminal().warning(problem);
  return registry;
}

Graph load_subject(const Arguments& arguments, Loader loader, bool allow_subgraph) {
  std::vector<std::string> notes;
  Graph graph = loader(arguments.subject,
                       {open_registry(arguments), arguments.overrides, allow_subgraph, &notes});
  for (const std::string& note : notes) Terminal().note(note);
  graph.seed = arguments.seed.value_or(graph.seed);
  return graph;
}

/// Bounds every user of TBB in the process, OpenCV included, and allows more threads than cores.
struct Job::ThreadLimit {
  explicit ThreadLimit(int threads)
      : control(tbb::global_control::max_allowed_parallelism, threads) {}
  tbb::global_control control;
};

class Job::OwnCache {
 public:
  OwnCache(Caching caching, bool refused, Job& job) {
    if (caching == Caching::none) return;
    const auto warn = [&job](const std::string& text) { job.session.warning(text); };
    if (!refused && Cache::usual_limit() > 0) {
      cache_.emplace(Cache::usual_folder(), Cache::usual_limit(), warn);
    } else if (caching == Caching::at_least_within_the_run) {
      std::error_code absent;
      temporary_ = fs::temp_directory_path(absent) / message("fovea-", std::random_device()());
      if (!absent)
        cache_.emplace(temporary_, std::max<std::uintmax_t>(Cache::usual_limit(), 10e9), warn);
    }
  }
  OwnCache(const OwnCache&) = delete;
  OwnCache& operator=(const OwnCache&) = delete;
  ~OwnCache() {
    cache_.reset();
    remove_temporary();
  }

  void remove_temporary() const {
    std::error_code absent;
    if (!temporary_.empty()) fs::remove_all(temporary_, absent);
  }

  Cache* get() { return cache_ ? &*cache_ : nullptr; }

 private:
  fs::path temporary_;
  std::optional<Cache> cache_;
};

Job::Job(const Arguments& arguments, Loader loader, Caching caching)
    : arguments_(arguments),
      thread_limit_(std::make_unique<ThreadLimit>(
          arguments.threads > 0 ? arguments.threads : get_default_thread_count())),
      profile_(!arguments.trace.empty()),
      cache_(std::make_unique<OwnCache>(caching, arguments.no_cache, *this)),
      graph(loader ? load_subject(arguments, loader) : Graph()),
      session({arguments.threads, arguments.strict, arguments.out, &terminal,
               arguments.profile || !arguments.trace.empty() || !arguments.out.empty() ? &profile_
                                                                                       : nullptr,
               cache_->get(), arguments.memory, arguments.cluster}),
      interrupts_(session, [this] { cache_->remove_temporary(); }),
      transaction_(arguments.out) {
  // Learn now, and not after hours of work, that a result could not be written.
  const fs::path in_out =
      arguments.out.empty() ? fs::path() : fs::path(arguments.out) / "metrics.json";
  for (const fs::path& file : {fs::path(arguments.output), fs::path(arguments.trace), in_out}) {
    if (!file.empty()) const PendingFile trial(file);
  }
}

Job::~Job() = default;

void Job::finish() {
  terminal.clear();
  if (arguments_.profile) std::fputs(profile_text(profile_).c_str(), stderr);
  if (!arguments_.trace.empty()) write_file(arguments_.trace, trace_json(profile_));
  transaction_.commit();
}

}  // namespace fovea::cli
