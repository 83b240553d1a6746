#include "networks/http.hpp"

#include <curl/curl.h>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "fovea/text.hpp"

namespace fovea {
namespace {

constexpr std::size_t max_download_bytes = INT32_MAX;
constexpr std::array transient_curl_errors{CURLE_COULDNT_RESOLVE_PROXY,
                                           CURLE_COULDNT_RESOLVE_HOST,
                                           CURLE_COULDNT_CONNECT,
                                           CURLE_SSL_CONNECT_ERROR,
                                           CURLE_OPERATION_TIMEDOUT,
                                           CURLE_PARTIAL_FILE,
                                           CURLE_GOT_NOTHING,
                                           CURLE_SEND_ERROR,
                                           CURLE_RECV_ERROR,
                                           CURLE_HTTP2,
                                           CURLE_HTTP2_STREAM};

using CurlUrl = std::unique_ptr<CURLU, decltype(&curl_url_cleanup)>;

std::string take_curl_string(char* text) {
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text ? text : "";
}

/// Every part of an invalid `url` is empty.
CurlUrl parse_url(const std::string& url) {
  CurlUrl parsed(curl_url(), curl_url_cleanup);
  if (curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), CURLU_GUESS_SCHEME) != CURLUE_OK)
    parsed.reset(curl_url());
  return parsed;
}

std::string get_url_part(const CurlUrl& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  return take_curl_string(text);
}

std::array<std::string, 3> get_origin(const std::string& url) {
  const CurlUrl parsed = parse_url(url);
  return {get_url_part(parsed, CURLUPART_SCHEME), lower_case(get_url_part(parsed, CURLUPART_HOST)),
          get_url_part(parsed, CURLUPART_PORT, CURLU_DEFAULT_PORT)};
}

/// The state of libcurl's callbacks, which must not throw.
struct Transfer {
  static std::size_t append_body(char* data, std::size_t /*item_size*/, std::size_t size,
                                 Transfer* self) noexcept try {
    if (self->offset + self->body.size() + size > max_download_bytes)
      throw Error("the download is larger than 2 GB");
    self->body.append(data, size);
    return size;
  } catch (...) {
    self->exception = std::current_exception();
    return 0;
  }

  static int report_progress(Transfer* self, curl_off_t total, curl_off_t received,
                             curl_off_t /*upload_total*/, curl_off_t /*uploaded*/) noexcept try {
    const auto offset = static_cast<curl_off_t>(self->offset);
    self->context.progress((offset + received) >> 20, (offset + total) >> 20);
    self->context.throw_if_cancelled();
    return 0;
  } catch (...) {
    self->exception = std::current_exception();
    return 1;
  }

  const Context& context;
  std::size_t offset = 0;
  std::string body{};
  std::exception_ptr exception{};
};

HttpResponse read_response(CURL* curl, CURLcode result, std::string body) {
  HttpResponse response;
  response.body = std::move(body);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl, CURLH_HEADER, -1, header)))
    response.headers.emplace(lower_case(header->name), header->value);
  char* redirect_url = nullptr;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &redirect_url);
  if (redirect_url) response.redirect_url = redirect_url;
  if (result != CURLE_OK) response.transfer_error = curl_easy_strerror(result);
  response.is_error_transient = std::ranges::contains(transient_curl_errors, result);
  return response;
}

}  // namespace

std::string HttpResponse::get_header(const std::string& lowercase_name) const {
  const auto header = headers.find(lowercase_name);
  return header == headers.end() ? "" : header->second;
}

std::optional<HttpServer> parse_server_url(const std::string& url) {
  const CurlUrl parsed = parse_url(url);
  HttpServer server{.base_url = "",
                    .username = get_url_part(parsed, CURLUPART_USER, CURLU_URLDECODE),
                    .password = get_url_part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE)};
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD})
    curl_url_set(parsed.get(), part, nullptr, 0);
  server.base_url = get_url_part(parsed, CURLUPART_URL);
  // In "http://user:12/34@host", the password parses as a port and a path.
  if (!server.base_url.starts_with("http") || server.base_url.find_first_of("@?#") != url.npos)
    return std::nullopt;
  while (server.base_url.ends_with('/')) server.base_url.pop_back();
  return server;
}

std::string encode_url_segment(std::string_view segment) {
  if (segment.empty()) return "";
  return take_curl_string(
      curl_easy_escape(nullptr, segment.data(), static_cast<int>(segment.size())));
}

HttpResponse send_request(const HttpServer& server, const HttpRequest& request,
                          const Context& context) {
  const auto& [url, offset, is_head] = request;
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  if (!curl) throw std::bad_alloc();
  const auto set_option = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  Transfer transfer{context, offset};
  set_option(CURLOPT_URL, url.c_str());
  set_option(CURLOPT_PROTOCOLS_STR, server.base_url.starts_with("https") ? "https" : "http,https");
  set_option(CURLOPT_NOBODY, is_head ? 1L : 0L);
  set_option(CURLOPT_NOSIGNAL, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, 30L);
  set_option(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set_option(CURLOPT_LOW_SPEED_TIME, server.timeout_seconds);
  set_option(CURLOPT_NOPROGRESS, 0L);
  set_option(CURLOPT_XFERINFOFUNCTION, Transfer::report_progress);
  set_option(CURLOPT_XFERINFODATA, &transfer);
  set_option(CURLOPT_WRITEFUNCTION, Transfer::append_body);
  set_option(CURLOPT_WRITEDATA, &transfer);
  if (offset > 0) set_option(CURLOPT_RANGE, message(offset, "-").c_str());
  if (!server.certificate_file.empty()) set_option(CURLOPT_CAINFO, server.certificate_file.c_str());
  if (get_origin(url) == get_origin(server.base_url)) {
    if (!server.username.empty() || !server.password.empty()) {
      set_option(CURLOPT_USERNAME, server.username.c_str());
      set_option(CURLOPT_PASSWORD, server.password.c_str());
    } else if (!server.bearer_token.empty()) {
      set_option(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set_option(CURLOPT_XOAUTH2_BEARER, server.bearer_token.c_str());
    }
  }
  const CURLcode result = curl_easy_perform(curl.get());
  if (transfer.exception) std::rethrow_exception(transfer.exception);
  return read_response(curl.get(), result, std::move(transfer.body));
}

}  // namespace fovea
