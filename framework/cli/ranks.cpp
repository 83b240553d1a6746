#include <dlfcn.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <memory>
#include <tuple>

#include "cli/commands.hpp"
#include "cli/job.hpp"
#include "cluster/worker.hpp"
#include "support/installation.hpp"

namespace fovea::cli {
namespace {

std::unique_ptr<Transport> start_mpi() {
  const fs::path file = library_file().parent_path() / "fovea/mpi.so";
  if (!fs::exists(file))
    throw UsageError(
        "this Fovea was built without MPI. In its source folder, run 'scripts/install-packages "
        "mpi' and build it again");
  // Global, since MPI's own components look for its symbols there.
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL | RTLD_NODELETE);
  void* start = handle ? dlsym(handle, "fovea_start_mpi") : nullptr;
  if (!start) throw Error("cannot load MPI: ", dlerror());
  std::unique_ptr<Transport> transport;
  reinterpret_cast<decltype(&fovea_start_mpi)>(start)(transport);
  return transport;
}

void work(Transport& transport, const Arguments& given) {
  Arguments arguments;
  std::tie(arguments.plugin_paths, arguments.threads, arguments.memory, arguments.strict,
           arguments.no_cache) =
      std::tie(given.plugin_paths, given.threads, given.memory, given.strict, given.no_cache);
  Job::Caching caching =
      given.command == "predict" ? Job::Caching::none : Job::Caching::unless_refused;
  if (given.command == "tune") caching = Job::Caching::at_least_within_the_run;
  Job job(arguments, nullptr, caching);
  serve(transport, open_registry(arguments), job.session);
}

}  // namespace

void run_on_ranks(Arguments arguments, const std::function<void(const Arguments&)>& command) {
  const std::unique_ptr<Transport> transport = start_mpi();
  const auto [rank_count, cpu_count] = transport->get_host_share();
  if (arguments.threads == 0)
    arguments.threads = std::min(cpu_count, get_default_thread_count(rank_count));
  if (arguments.memory == 0) arguments.memory = get_default_memory_budget(rank_count);
  if (transport->rank() > 0) return work(*transport, arguments);
  Cluster cluster(*transport);
  if (cluster.size() > 1) arguments.cluster = &cluster;
  try {
    command(arguments);
  } catch (...) {
    // After a signal, another rank may be gone.
    if (!cluster.is_busy() && !Interrupts::received()) cluster.dismiss();
    throw;
  }
  cluster.dismiss();
}

}  // namespace fovea::cli
