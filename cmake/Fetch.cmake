# How a pinned library's sources are fetched, and how its licence is kept.
include(FetchContent)

# The licences of the code that is compiled into condjoin, for whoever passes the result on.
set(bundled_licences ${PROJECT_BINARY_DIR}/LICENSE.bundled)
file(WRITE ${bundled_licences} "")

function(bundle_licence name text)
  file(APPEND ${bundled_licences} "==> ${name} <==\n${text}\n")
endfunction()

function(fail_to_fetch name cause)
  message(FATAL_ERROR "${name} was not found on this system, and could not be fetched:\n  ${cause}\n"
    "Try again, or install the libraries with one of:\n" ${install_lines})
endfunction()

# FetchContent could download too, but it stops with a message that cannot be added to.
function(download name url sha256 archive)
  if(NOT EXISTS ${archive})
    message(STATUS "Downloading ${name} from ${url}")
    file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
    list(POP_FRONT status code)
    if(NOT code EQUAL 0)
      fail_to_fetch(${name} "${url}: ${status}")
    endif()
    file(SHA256 ${archive}.part received)
    if(NOT received STREQUAL sha256)
      fail_to_fetch(${name} "${url} has the SHA-256 ${received}, not ${sha256}")
    endif()
    file(RENAME ${archive}.part ${archive})
  endif()
endfunction()

# fetch(NAME URL SHA256 [LICENCE_PATTERN...]) sets `source` to the folder of the library's sources.
# If FETCHCONTENT_SOURCE_DIR_NAME names a folder, that is used and nothing is downloaded.
function(fetch name url sha256)
  string(TOUPPER FETCHCONTENT_SOURCE_DIR_${name} local_folder)
  cmake_path(GET url FILENAME file_name)
  set(archive ${FETCHCONTENT_BASE_DIR}/${name}-${file_name})
  if(NOT ${local_folder})
    download(${name} ${url} ${sha256} ${archive})
  elseif(NOT IS_DIRECTORY ${${local_folder}})
    fail_to_fetch(${name} "${local_folder} is ${${local_folder}}, which is not a folder")
  endif()

  # With a SOURCE_SUBDIR that does not exist, the sources are only unpacked.
  FetchContent_Declare(${name} URL ${archive} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR folder)
  set(source ${folder} PARENT_SCOPE)

  foreach(pattern ${ARGN})
    file(GLOB licences ${folder}/${pattern})
    if(NOT licences)
      fail_to_fetch(${name} "${folder} has no ${pattern}")
    endif()
    foreach(licence ${licences})
      file(READ ${licence} text)
      bundle_licence(${name} "${text}")
    endforeach()
  endforeach()
endfunction()
