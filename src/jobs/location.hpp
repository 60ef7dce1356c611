// What a source's path says before any data is read: whether it is a URL, and which file stands for a folder
// or a pattern. The storage makes the full list of files when the job runs.
#pragma once

#include <string>
#include <string_view>
#include <system_error>

namespace condjoin {

// http or https.
bool is_web_url(std::string_view path);
// s3 or gs.
bool is_bucket_url(std::string_view path);
// For messages: a URL of any scheme without its login and query, or any other path as it is.
std::string without_secrets(std::string_view path);

// A path whose ending tells the format: the file itself, or one of the files of a local folder or pattern.
// Sets `cause` if a local path has no file that can be read.
std::string sample_file(const std::string& path, std::error_code& cause);

}  // namespace condjoin
