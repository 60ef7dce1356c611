#include "jobs/location.hpp"

#include <algorithm>
#include <filesystem>

#include "base/characters.hpp"
#include "base/error.hpp"
#include "base/machine.hpp"

namespace condjoin {
namespace {

namespace fs = std::filesystem;

bool has_scheme(std::string_view path, std::string_view scheme) {
  return equals_in_any_case(path.substr(0, scheme.size()), scheme);
}

// Whether it has a colon that belongs to neither a port nor an IPv6 address. A bucket's name has neither.
bool has_password(std::string_view authority, bool is_bucket) {
  const size_t colon = authority.find(':');
  if (colon == std::string_view::npos || authority.starts_with('[')) return false;
  const std::string_view port = authority.substr(colon + 1);
  return is_bucket || port.empty() || !std::ranges::all_of(port, is_digit);
}

// Such as .DS_Store, _SUCCESS and _temporary. files/listing.py leaves out the same.
bool is_bookkeeping(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

std::string any_file_under(const fs::path& folder, std::error_code& cause) {
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, options, cause), end; !cause && entry != end;
       entry.increment(cause)) {
    if (is_bookkeeping(entry->path().filename())) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(cause)) {
      return entry->path();
    }
  }
  if (!cause) cause = std::make_error_code(std::errc::no_such_file_or_directory);
  return folder;
}

}  // namespace

bool is_web_url(std::string_view path) { return has_scheme(path, "http://") || has_scheme(path, "https://"); }

bool is_bucket_url(std::string_view path) { return has_scheme(path, "s3://") || has_scheme(path, "gs://"); }

std::string without_secrets(std::string_view path) {
  const size_t scheme_end = path.find("://");
  if (scheme_end == std::string_view::npos || path.find('/') < scheme_end) return std::string(path);
  const std::string_view scheme = path.substr(0, scheme_end + 3), rest = path.substr(scheme.size());
  // In a bucket, # is part of a key.
  const bool is_bucket = is_bucket_url(path);
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  size_t at = authority.rfind('@');
  // A password may have characters that should have been escaped, and so end the authority early.
  if (at == std::string_view::npos && has_password(authority, is_bucket)) at = rest.find('@');
  const std::string_view place = at == std::string_view::npos ? rest : rest.substr(at + 1);
  return std::string(scheme).append(place.substr(0, place.find_first_of(is_bucket ? "?" : "?#")));
}

std::string sample_file(const std::string& path, std::error_code& cause) {
  if (is_web_url(path) || is_bucket_url(path)) return without_secrets(path);
  if (std::error_code ignored; fs::is_directory(path, ignored)) return any_file_under(path, cause);
  const std::error_code refusal = read_refusal(path);
  if (!refusal) return path;
  const size_t wildcard = path.find_first_of("*?[");
  if (wildcard == std::string::npos) {
    cause = refusal;
    return path;
  }
  if (fs::path(path).has_extension() && !path.ends_with('*')) return path;
  const fs::path folder = fs::path(path.substr(0, wildcard)).parent_path();
  return any_file_under(folder.empty() ? "." : folder, cause);
}

}  // namespace condjoin
