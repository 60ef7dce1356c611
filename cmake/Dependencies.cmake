# Chooses where each library comes from: the system if it has one that is new enough, otherwise Pinned.cmake.
# Either way, the variable NAME_LINK says what to link.
set(install_lines
  "  apt install g++ pkg-config python3-dev libhwy-dev libtbb-dev libre2-dev libyaml-dev libsimdjson-dev libexpat1-dev libxxhash-dev libfmt-dev libboost-dev libabsl-dev libutf8proc-dev\n"
  "  brew install pkg-config highway tbb re2 libyaml simdjson expat xxhash fmt boost abseil utf8proc\n"
  "  conda install -c conda-forge cxx-compiler pkg-config libhwy tbb-devel re2 yaml simdjson expat xxhash fmt libboost-devel libabseil libutf8proc")

if(CONDJOIN_SYSTEM_LIBRARIES)
  find_package(TBB 2021.8 CONFIG QUIET)
  find_package(fmt 9.1 CONFIG QUIET)
  find_package(Boost 1.74 CONFIG QUIET)
  if(CONDJOIN_TESTS)
    find_package(GTest QUIET)
  endif()
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    pkg_check_modules(Highway QUIET IMPORTED_TARGET libhwy>=1.0.3 libhwy-contrib)
    pkg_check_modules(RE2 QUIET IMPORTED_TARGET re2)
    pkg_check_modules(LibYAML QUIET IMPORTED_TARGET yaml-0.1)
    pkg_check_modules(Expat QUIET IMPORTED_TARGET expat>=2.5)
    pkg_check_modules(simdjson QUIET simdjson>=3)
    pkg_check_modules(xxHash QUIET IMPORTED_TARGET libxxhash>=0.8.1)
    pkg_check_modules(utf8proc QUIET libutf8proc)
    # The pinned RE2 is built on the pinned Abseil, and a program can hold only one Abseil.
    if(RE2_FOUND)
      pkg_check_modules(Abseil QUIET IMPORTED_TARGET absl_time>=20220623)
    endif()
  endif()
endif()

# Each instruction set is one more copy of every vector kernel, so only SSE4, AVX2, AVX-512 and NEON are built,
# beside the baseline. The kernels keep vectors in arrays, which SVE does not allow. Better sets have lower bits.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(unused_instruction_sets "HWY_DISABLED_TARGETS=(HWY_NEON-1)")
elseif(Highway_FOUND AND Highway_libhwy_VERSION VERSION_EQUAL 1.0.3)
  set(unused_instruction_sets "HWY_DISABLED_TARGETS=HWY_SSSE3")
else()
  set(unused_instruction_sets "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")
endif()

include(cmake/Pinned.cmake)

# choose_library(NAME SYSTEM target... PINNED target...). A macro, since a function cannot enable C.
macro(choose_library name)
  cmake_parse_arguments(library "" "" "SYSTEM;PINNED" ${ARGN})
  if(CONDJOIN_SYSTEM_LIBRARIES AND ${name}_FOUND)
    set(${name}_LINK ${library_SYSTEM})
  else()
    enable_language(C)
    cmake_language(CALL add_pinned_${name})
    set(${name}_LINK ${library_PINNED})
  endif()
endmacro()

choose_library(TBB SYSTEM TBB::tbb PINNED tbb)
choose_library(fmt SYSTEM fmt::fmt PINNED fmt)
choose_library(Boost SYSTEM Boost::headers PINNED boost_headers)
choose_library(Highway SYSTEM PkgConfig::Highway PINNED hwy_contrib)
choose_library(Abseil SYSTEM PkgConfig::Abseil PINNED absl::time absl::strings)
choose_library(RE2 SYSTEM PkgConfig::RE2 PINNED re2)
choose_library(LibYAML SYSTEM PkgConfig::LibYAML PINNED yaml)
choose_library(Expat SYSTEM PkgConfig::Expat PINNED expat)
choose_library(simdjson SYSTEM ${simdjson_LINK_LIBRARIES} PINNED simdjson)
choose_library(xxHash SYSTEM PkgConfig::xxHash PINNED xxhash)
choose_library(utf8proc SYSTEM ${utf8proc_LINK_LIBRARIES} PINNED utf8proc)
if(CONDJOIN_TESTS)
  choose_library(GTest SYSTEM GTest::gtest_main PINNED gtest_main)
endif()

# One file includes each of these libraries, so the others are spared their definitions.
set_source_files_properties(src/io/json_objects.cpp PROPERTIES COMPILE_OPTIONS "${simdjson_CFLAGS}")
set_source_files_properties(src/expr/text_functions.cpp PROPERTIES COMPILE_OPTIONS "${utf8proc_CFLAGS}")
