#include "networks/download.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <thread>
#include <utility>

#include "fovea/text.hpp"
#include "networks/digest.hpp"

namespace fovea {
namespace {

constexpr int max_redirects = 20;
constexpr int max_retries = 5;
constexpr int max_retries_without_response = 2;
constexpr double first_backoff_seconds = 0.25;
constexpr double max_backoff_seconds = 300;
constexpr std::array transient_statuses{408L, 416L, 429L, 500L, 502L, 503L, 504L};

std::string parse_etag(std::string etag) {
  if (etag.starts_with("W/")) etag.erase(0, 2);
  std::erase(etag, '"');
  return lower_case(etag);
}

/// What the responses of a redirect chain state about the file. The earliest statement counts,
/// because the ETag of a storage server can be another kind of hash.
struct FileMetadata {
  void add_headers(const HttpResponse& response) {
    const std::string response_commit = response.get_header("x-repo-commit");
    if (commit.empty() && is_hex_digest(response_commit, sha1_length)) commit = response_commit;
    const std::string linked_etag = response.get_header("x-linked-etag");
    etag = parse_etag(linked_etag.empty() ? response.get_header("etag") : linked_etag);
    // Other servers use SHA-1 values that are not Git blob hashes.
    const bool is_from_hub = !linked_etag.empty() || !response_commit.empty();
    if (digest.empty() &&
        (is_hex_digest(etag, sha256_length) || (is_from_hub && is_hex_digest(etag, sha1_length))))
      digest = etag;
    const std::string range = response.get_header("content-range");
    if (!size) size = number_in(response.get_header("x-linked-size"));
    if (!size) size = number_in(range.substr(range.rfind('/') + 1));
  }

  const std::string& get_version() const { return digest.empty() ? etag : digest; }

  std::string commit;
  std::string digest;
  std::string etag;
  std::optional<double> size;
};

class Downloader {
 public:
  Downloader(const HttpServer& server, const std::string& url, const Context& context)
      : server_(server), url_(url), context_(context) {}

  std::optional<Download> download() {
    if (request_with_retries(false) == 404) return std::nullopt;
    // huggingface_hub reads the metadata from a HEAD request, so some mirrors send it only there.
    if (metadata_.commit.empty() || metadata_.digest.empty()) request_with_retries(true);
    if (!metadata_.digest.empty() && !matches_digest(bytes_, metadata_.digest)) {
      throw Error("the download of ", url_, " does not match its checksum ", metadata_.digest,
                  "; try again");
    }
    return Download{std::move(bytes_), metadata_.commit};
  }

 private:
  /// Returns the final status. A GET request completes `bytes_`, unless that is 404.
  long request_with_retries(bool is_head) {
    std::size_t max_received_bytes = bytes_.size();
    for (int retry_count = 0;; ++retry_count) {
      if (!is_head) metadata_ = {};
      HttpResponse response = follow_redirects({url_, is_head ? 0 : bytes_.size(), is_head});
      has_responded_ |= response.status != 0;
      if (response.status == 416 && !is_head) bytes_.clear();
      const std::string failure = accept_response(response, is_head);
      if (failure.empty()) return response.status;

      if (bytes_.size() > max_received_bytes) retry_count = 0;
      max_received_bytes = std::max(max_received_bytes, bytes_.size());
      if ((!response.transfer_error.empty() && !response.is_error_transient) ||
          retry_count >= (has_responded_ ? max_retries : max_retries_without_response)) {
        if (has_responded_) throw Error("cannot download ", url_, ": ", failure);
        throw ConnectionError("cannot download ", url_, ": ", failure,
                              ". Without a network, copy the file here and give its path as "
                              "'weights'");
      }
      context_.note(message("retrying ", url_, ": ", failure));
      sleep_for_seconds(number_in(response.get_header("retry-after"))
                            .value_or(first_backoff_seconds * (1 << retry_count)));
    }
  }

  /// Returns why the request must be repeated, or "" if its status is final.
  std::string accept_response(HttpResponse& response, bool is_head) {
    if (std::ranges::contains(transient_statuses, response.status))
      return message("the server answers ", response.status);
    if (response.status == 0) return response.transfer_error;
    return is_head || response.status == 404 ? "" : accept_body(response);
  }

  HttpResponse follow_redirects(HttpRequest request) {
    for (int redirect_count = 0; redirect_count <= max_redirects; ++redirect_count) {
      HttpResponse response = send_request(server_, request, context_);
      metadata_.add_headers(response);
      if (response.redirect_url.empty()) return response;
      request.url = response.redirect_url;
    }
    throw Error("cannot download ", url_, ": more than ", max_redirects, " redirects");
  }

  /// Adds the body to `bytes_`. Returns why the file is still incomplete, or "" if it is complete.
  std::string accept_body(HttpResponse& response) {
    if (response.status == 200) {
      bytes_ = std::move(response.body);
      version_ = metadata_.get_version();
    } else if (response.status == 206) {
      if (version_ != metadata_.get_version() ||
          !response.get_header("content-range")
               .starts_with(message("bytes ", bytes_.size(), "-"))) {
        bytes_.clear();
        return "the file changed during the download";
      }
      bytes_ += response.body;
    } else {
      throw Error("the server answers ", response.status, " for ", url_,
                  ". Check the name; a private or gated model needs a valid HF_TOKEN");
    }
    if (is_html(bytes_)) {
      throw Error("the server sends an HTML page for ", url_,
                  ". Check HF_ENDPOINT, and whether the network requires a login");
    }
    if (response.transfer_error.empty() && metadata_.size &&
        *metadata_.size != static_cast<double>(bytes_.size())) {
      return message("received ", bytes_.size(), " bytes; expected ", *metadata_.size);
    }
    return response.transfer_error;
  }

  void sleep_for_seconds(double seconds) const {
    const auto deadline =
        std::chrono::steady_clock::now() +
        std::chrono::duration<double>(std::clamp(seconds, 0.0, max_backoff_seconds));
    while (std::chrono::steady_clock::now() < deadline) {
      context_.throw_if_cancelled();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }

  const HttpServer& server_;
  const std::string& url_;
  const Context& context_;
  FileMetadata metadata_;
  bool has_responded_ = false;
  std::string bytes_;
  std::string version_;  ///< of the file that `bytes_` is a prefix of
};

}  // namespace

std::optional<Download> download_file(const HttpServer& server, const std::string& url,
                                      const Context& context) {
  return Downloader(server, url, context).download();
}

bool is_html(std::string_view bytes) {
  const std::string prefix = lower_case(std::string(bytes.substr(0, 1024)));
  const std::size_t start = prefix.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return start != prefix.npos && prefix[start] == '<' && !prefix.contains('\0') &&
         (prefix.contains("<html") || prefix.contains("<!doctype html"));
}

}  // namespace fovea
