#include "jobs/location.hpp"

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
  if (!is_web_url(path) && !is_bucket_url(path)) return std::string(path);
  std::string url(path.substr(0, path.find_first_of(is_web_url(path) ? "?#" : "?")));
  const size_t host = url.find("//") + 2;
  size_t host_end = url.find('/', host);
  // A bucket's name has no colon, so one shows a login, whose secret key may have slashes.
  if (is_bucket_url(url) && url.find(':', host) < host_end) host_end = url.find('/', url.find('@', host));
  const size_t at = url.rfind('@', host_end);
  return at == std::string::npos ? url : url.erase(host, at + 1 - host);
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
