find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# From Python 3.12 on, the module uses the stable ABI, and so runs on every later Python.
nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOSTRIP ${binding_sources})
target_link_libraries(_core PRIVATE condjoin_jobs condjoin_partition)

# Outside a wheel build the module lands beside the Python sources, so a checkout runs in place.
if(SKBUILD)
  set(module_dir ${CMAKE_CURRENT_BINARY_DIR})
else()
  set(module_dir ${PROJECT_SOURCE_DIR}/python/condjoin)
endif()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${module_dir})

# Writing the stub imports the module, which a plain Python cannot do with a sanitized one.
if(NOT CONDJOIN_SANITIZE)
  nanobind_add_stub(_core_stub MODULE _core OUTPUT ${module_dir}/_core.pyi PYTHON_PATH ${module_dir} DEPENDS _core)
endif()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION condjoin)
  install(FILES ${module_dir}/_core.pyi DESTINATION condjoin OPTIONAL)

  # nanobind and its hash table are compiled into the module. The table's licence is its header's first comment.
  file(GLOB nanobind_licence ${NB_DIR}-*.dist-info/licenses/LICENSE)
  file(READ ${nanobind_licence} licence)
  bundle_licence(nanobind "${licence}")
  file(READ ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h header)
  string(REGEX MATCH "^[^#]*" licence "${header}")
  bundle_licence(robin_map "${licence}")
  install(FILES ${bundled_licences} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
