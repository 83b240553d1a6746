// The hub's download protocol: redirects, retries, resuming and verification.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "networks/http.hpp"

namespace fovea {

/// The server never responded.
struct ConnectionError : Error {
  using Error::Error;
};

struct Download {
  std::string bytes;
  std::string commit;  ///< empty if the server named none
};

/// Returns the complete, verified file at `url`, or nothing for status 404.
std::optional<Download> download_file(const HttpServer& server, const std::string& url,
                                      const Context& context);

/// Detects the login page of a proxy or a captive portal.
bool is_html(std::string_view bytes);

}  // namespace fovea
