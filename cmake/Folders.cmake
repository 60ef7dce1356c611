# Each folder of src is a static library that sees only its own headers and those of the folders that it uses,
# so an include in the wrong direction does not compile.

add_library(condjoin_options INTERFACE)
target_include_directories(condjoin_options INTERFACE include)
# Fused multiply-adds would change how conditions and compensated sums round.
target_compile_options(condjoin_options INTERFACE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC 12 warns falsely inside std::string.
  target_compile_options(condjoin_options INTERFACE -Wno-restrict)
else()
  # Some `omp simd` loops are vectorised only for some of their types.
  target_compile_options(condjoin_options INTERFACE -Wno-pass-failed)
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(condjoin_options INTERFACE -mpopcnt)
endif()

# add_folder(NAME [TYPE OBJECT] USES folder... LIBRARIES library...) makes the target condjoin_NAME.
function(add_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 folder "" TYPE "USES;LIBRARIES")
  if(NOT folder_TYPE)
    set(folder_TYPE STATIC)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  add_library(condjoin_${name} ${folder_TYPE} ${sources})

  # Includes are written "folder/file.hpp", so the include path is a directory with a link to this folder alone.
  set(headers ${PROJECT_BINARY_DIR}/folders/${name}/src)
  file(MAKE_DIRECTORY ${headers})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/src/${name} ${headers}/${name} SYMBOLIC)
  target_include_directories(condjoin_${name} PUBLIC ${headers})

  list(TRANSFORM folder_USES PREPEND condjoin_)
  target_link_libraries(condjoin_${name} PUBLIC condjoin_options ${folder_USES} ${folder_LIBRARIES})
  # For loops that must be vectorised; no OpenMP runtime is linked, and nothing reads floating-point flags.
  target_compile_options(condjoin_${name} PRIVATE -fopenmp-simd -fno-trapping-math)
  target_compile_definitions(condjoin_${name} PRIVATE ${unused_instruction_sets})
endfunction()

add_folder(base LIBRARIES ${TBB_LINK} ${fmt_LINK} ${Boost_LINK} ${Highway_LINK} ${Abseil_LINK})
add_folder(arrow USES base)
add_folder(kernels USES arrow LIBRARIES ${xxHash_LINK})
add_folder(expr USES kernels LIBRARIES ${RE2_LINK} ${utf8proc_LINK})
add_folder(keys USES expr)
add_folder(index USES keys)
add_folder(aggregate USES index)
add_folder(plan USES aggregate)
add_folder(exec USES plan)
add_folder(partition USES exec)
add_folder(compat USES exec)
add_folder(io USES kernels LIBRARIES ${Expat_LINK} ${simdjson_LINK})
add_folder(jobs USES compat io partition LIBRARIES ${LibYAML_LINK})
if(CONDJOIN_TESTS OR NOT SKBUILD)
  # Every object goes into the shared library, whether or not anything there calls it.
  add_folder(api TYPE OBJECT USES exec)
endif()
