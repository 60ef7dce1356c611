cmake_minimum_required(VERSION 3.22)
project(condjoin VERSION 0.1.0 LANGUAGES CXX)

option(CONDJOIN_PYTHON "Build the Python extension" ${SKBUILD})
option(CONDJOIN_TESTS "Build the C++ tests" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cmake/Dependencies.cmake)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(condjoin_engine STATIC ${engine_sources})
target_include_directories(condjoin_engine PUBLIC src include)
target_link_libraries(condjoin_engine PUBLIC ${CONDJOIN_DEPENDENCIES})
# Fused multiply-adds would change how conditions and compensated sums round.
target_compile_options(condjoin_engine PUBLIC -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 warns falsely inside std::string.
  target_compile_options(condjoin_engine PUBLIC -Wno-restrict)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(condjoin_engine PUBLIC -mpopcnt)
endif()

if(CONDJOIN_PYTHON)
  add_subdirectory(bindings)
endif()
if(CONDJOIN_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
