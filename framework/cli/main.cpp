#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/command_line.hpp"
#include "cli/job.hpp"
#include "cli/termination.hpp"
#include "report/text.hpp"
#include "runtime/activity.hpp"

namespace {

/// Settings for the whole process, which the library leaves to the program that owns it.
void prepare_process() {
  // Nodes run on the runtime's threads. These libraries read the variables when a plugin loads
  // them.
  for (const char* name : {"OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"})
    setenv(name, "1", 1);
  // Reuse the megabytes that each image needs, in place of asking the kernel for them every time.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  // Each malloc arena reserves 64 MB of address space. Together they get an eighth of RLIMIT_AS.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, static_cast<int>(std::clamp<rlim_t>(limit.rlim_cur >> 29, 1, 4096)));
  // Both then show as a write that failed.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  fovea::report_crashes();
}

int fail(const char* text, int status) {
  fovea::cli::Interrupts::end_if_received();
  std::fprintf(stderr, "fovea: %s\n", fovea::printable(text, true).c_str());
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  prepare_process();
  const fovea::cli::TerminationGuard guard;
  try {
    fovea::cli::run_command_line(argc, argv);
    return 0;
  } catch (const fovea::cli::OutputClosed&) {
    return 1;
  } catch (const fovea::UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::bad_alloc&) {
    return fail("out of memory", 1);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}
