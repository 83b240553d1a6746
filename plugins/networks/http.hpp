// Single HTTP requests through libcurl.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "fovea/context.hpp"

namespace fovea {

struct HttpServer {
  std::string base_url;  ///< without credentials or a trailing slash, so messages can quote it
  std::string username{};
  std::string password{};
  std::string bearer_token{};  ///< used if there is no username or password
  std::string certificate_file{};
  long timeout_seconds = 60;  ///< without receiving a byte
};

struct HttpRequest {
  std::string url;
  std::size_t offset = 0;  ///< of the first byte to get
  bool is_head = false;
};

struct HttpResponse {
  /// `lowercase_name` is a header's name. Returns "" if the response lacks it.
  std::string get_header(const std::string& lowercase_name) const;

  long status = 0;  ///< 0 if the server did not respond
  std::map<std::string, std::string> headers;
  std::string body;
  std::string redirect_url;
  std::string transfer_error;  ///< if not empty, `body` is incomplete
  bool is_error_transient = false;
};

/// Moves the credentials out of `url`. Returns nothing if they cannot be separated with certainty.
std::optional<HttpServer> parse_server_url(const std::string& url);

/// Percent-encodes all but unreserved characters.
std::string encode_url_segment(std::string_view segment);

/// Follows no redirect. Credentials are sent only if the URL has the scheme, host and port of
/// `server`. An HTTPS server permits no HTTP URL.
HttpResponse send_request(const HttpServer& server, const HttpRequest& request,
                          const Context& context);

}  // namespace fovea
