# The release of each library that is used when the system has none, and how it is built as a static library.
include(cmake/Fetch.cmake)

# Builds the folder `source` with its own CMake files. The caller's variables set its options.
function(add_own_build name)
  set(CMAKE_POLICY_DEFAULT_CMP0063 NEW) # it obeys the visibility presets
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # option() obeys variables
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW) # and so does set(CACHE)
  set(BUILD_SHARED_LIBS OFF)
  add_subdirectory(${source} ${FETCHCONTENT_BASE_DIR}/${name}-build EXCLUDE_FROM_ALL SYSTEM)
endfunction()

# For a library of a few files that need no configuring.
function(add_plain_build target headers)
  add_library(${target} STATIC EXCLUDE_FROM_ALL ${ARGN})
  target_include_directories(${target} SYSTEM PUBLIC ${headers})
endfunction()

function(add_headers target headers)
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${headers})
endfunction()

function(add_pinned_TBB)
  fetch(TBB https://github.com/uxlfoundation/oneTBB/archive/refs/tags/v2022.1.0.tar.gz
    ed067603ece0dc832d2881ba5c516625ac2522c665d95f767ef6304e34f961b5 LICENSE.txt third-party-programs.txt)
  foreach(option TBB_TEST TBB_STRICT TBB_INSTALL TBB_ENABLE_IPO TBBMALLOC_BUILD)
    set(${option} OFF)
  endforeach()
  set(TBB_DISABLE_HWLOC_AUTOMATIC_SEARCH ON)
  # oneTBB warns against static builds, because two copies in a process each start their own threads.
  # That is harmless here: condjoin limits its threads, and its copy is hidden from other libraries.
  set(CMAKE_MESSAGE_LOG_LEVEL ERROR)
  add_own_build(tbb)
endfunction()

function(add_pinned_fmt)
  fetch(fmt https://github.com/fmtlib/fmt/archive/12.2.0.tar.gz
    8b852bb5aa6e7d8564f9e81394055395dd1d1936d38dfd3a17792a02bebd7af0 LICENSE*)
  add_plain_build(fmt ${source}/include ${source}/src/format.cc)
endfunction()

# Boost's licence asks for no notice in compiled code.
function(add_pinned_Boost)
  fetch(Boost https://github.com/boostorg/boost/releases/download/boost-1.89.0/boost-1.89.0-b2-nodocs.tar.xz
    875cc413afa6b86922b6df3b2ad23dec4511c8a741753e57c1129e7fa753d700)
  add_headers(boost_headers ${source})
endfunction()

function(add_pinned_Highway)
  fetch(Highway https://github.com/google/highway/archive/refs/tags/1.4.0.tar.gz
    e72241ac9524bb653ae52ced768b508045d4438726a303f10181a38f764a453c LICENSE*)
  foreach(option HWY_ENABLE_TESTS HWY_ENABLE_EXAMPLES HWY_ENABLE_INSTALL BUILD_TESTING)
    set(${option} OFF)
  endforeach()
  add_own_build(highway)
  target_compile_definitions(hwy_contrib PRIVATE ${unused_instruction_sets})
endfunction()

function(add_pinned_Abseil)
  fetch(Abseil https://github.com/abseil/abseil-cpp/archive/refs/tags/20260526.0.tar.gz
    6e1aee535473414164bf83e4ebc40240dec71a4701f8a642d906e95bea1aea0c LICENSE)
  set(ABSL_PROPAGATE_CXX_STD ON)
  set(ABSL_ENABLE_INSTALL ON) # nothing is installed, but RE2's install rules refer to Abseil's
  add_own_build(abseil)
endfunction()

function(add_pinned_RE2)
  fetch(RE2 https://github.com/google/re2/archive/refs/tags/2024-07-02.tar.gz
    eb2df807c781601c14a260a507a5bb4509be1ee626024cb45acbd57cb9d4032b LICENSE)
  add_own_build(re2)
endfunction()

# Its own CMake files are too old for CMake 4.
function(add_pinned_LibYAML)
  fetch(LibYAML https://github.com/yaml/libyaml/archive/0.2.5.tar.gz
    fa240dbf262be053f3898006d502d514936c818e422afdcf33921c63bed9bf2e License)
  file(GLOB files ${source}/src/*.c)
  add_plain_build(yaml ${source}/include ${files})
  target_compile_definitions(yaml PRIVATE
    YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=2 YAML_VERSION_PATCH=5 YAML_VERSION_STRING="0.2.5")
endfunction()

function(add_pinned_Expat)
  fetch(Expat https://github.com/libexpat/libexpat/releases/download/R_2_8_5/expat-2.8.5.tar.xz
    1e727b8933ec51a77a9a9d9afcf8e688bce45d907c13e36ab7393fe36e703182 COPYING)
  foreach(option SHARED_LIBS ENABLE_INSTALL BUILD_TOOLS BUILD_EXAMPLES BUILD_TESTS BUILD_DOCS BUILD_PKGCONFIG)
    set(EXPAT_${option} OFF)
  endforeach()
  add_own_build(expat)
endfunction()

function(add_pinned_simdjson)
  fetch(simdjson https://github.com/simdjson/simdjson/archive/refs/tags/v3.12.3.tar.gz
    d0af071f2f4187d8b26b556e83ef832b634bd5feb4e2f537b9dabbd334d4e334 LICENSE)
  add_plain_build(simdjson ${source}/singleheader ${source}/singleheader/simdjson.cpp)
endfunction()

function(add_pinned_xxHash)
  fetch(xxHash https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
    aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80 LICENSE)
  add_plain_build(xxhash ${source} ${source}/xxhash.c)
endfunction()

function(add_pinned_utf8proc)
  fetch(utf8proc https://github.com/JuliaStrings/utf8proc/archive/v2.11.3.tar.gz
    abfed50b6d4da51345713661370290f4f4747263ee73dc90356299dfc7990c78 LICENSE.md)
  add_plain_build(utf8proc ${source} ${source}/utf8proc.c)
  target_compile_definitions(utf8proc PUBLIC UTF8PROC_STATIC)
endfunction()

# Only the tests hold it, so its licence is not bundled.
function(add_pinned_GTest)
  fetch(GTest https://github.com/google/googletest/archive/refs/tags/v1.18.0.tar.gz
    6e3191c1455468b3fc35a417fb565c1c5071aee1b7e7f85e30cf48a98d37d8b5)
  set(BUILD_GMOCK OFF)
  set(INSTALL_GTEST OFF)
  add_own_build(gtest)
endfunction()
