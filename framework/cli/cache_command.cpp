#include <fmt/core.h>

#include <cstdint>
#include <filesystem>

#include "cli/commands.hpp"
#include "cli/terminal.hpp"
#include "store/cache.hpp"
#include "support/json.hpp"

namespace fovea::cli {

void cache_command(const Arguments& arguments) {
  const fs::path folder = Cache::usual_folder();
  const std::uintmax_t limit = Cache::usual_limit();
  const auto [entries, bytes] = Cache(folder, limit).shrink_to(arguments.clear ? 0 : UINTMAX_MAX);
  if (arguments.clear && entries > 0)
    throw Error("cannot remove ", entries, " entries from ", folder.string());
  if (arguments.json)
    return print(json_text({{"folder", folder.string()},
                            {"entries", entries},
                            {"bytes", bytes},
                            {"limit", limit}}) +
                 "\n");
  print(fmt::format("{}\n{} entries, {:.2f} of {:g} GB\n", folder.string(), entries,
                    static_cast<double>(bytes) / 1e9, static_cast<double>(limit) / 1e9));
}

}  // namespace fovea::cli
