# Finds the system libraries. Nothing is downloaded.
find_package(PkgConfig QUIET)
find_package(TBB CONFIG QUIET)
find_package(fmt CONFIG QUIET)
find_package(Boost CONFIG QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(Highway QUIET IMPORTED_TARGET libhwy libhwy-contrib)
  pkg_check_modules(RE2 QUIET IMPORTED_TARGET re2)
  pkg_check_modules(LibYAML QUIET IMPORTED_TARGET yaml-0.1)
  pkg_check_modules(Expat QUIET IMPORTED_TARGET expat)
  pkg_check_modules(simdjson QUIET simdjson)
  pkg_check_modules(xxHash QUIET IMPORTED_TARGET libxxhash)
  pkg_check_modules(Abseil QUIET IMPORTED_TARGET absl_time)
  pkg_check_modules(utf8proc QUIET libutf8proc)
endif()

foreach(library PkgConfig TBB fmt Boost Highway RE2 LibYAML Expat simdjson xxHash Abseil utf8proc)
  if(NOT ${library}_FOUND)
    message(FATAL_ERROR "${library} was not found. Install the libraries with one of:\n"
      "  apt install g++ pkg-config python3-dev libhwy-dev libtbb-dev libre2-dev libyaml-dev libsimdjson-dev libexpat1-dev libxxhash-dev libfmt-dev libboost-dev libabsl-dev libutf8proc-dev\n"
      "  brew install pkg-config highway tbb re2 libyaml simdjson expat xxhash fmt boost abseil utf8proc\n"
      "  conda install -c conda-forge cxx-compiler pkg-config libhwy tbb-devel re2 yaml simdjson expat xxhash fmt libboost-devel libabseil libutf8proc")
  endif()
endforeach()

# Only this file includes simdjson, so the others are spared its definitions.
set_source_files_properties(src/io/json_objects.cpp PROPERTIES COMPILE_OPTIONS "${simdjson_CFLAGS}")
set_source_files_properties(src/expr/text_functions.cpp PROPERTIES COMPILE_OPTIONS "${utf8proc_CFLAGS}")
