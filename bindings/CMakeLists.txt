find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NOSTRIP ${binding_sources})
target_link_libraries(_core PRIVATE condjoin_jobs condjoin_partition)

# Outside a wheel build the module lands beside the Python sources, so a checkout runs in place.
if(SKBUILD)
  set(module_dir ${CMAKE_CURRENT_BINARY_DIR})
else()
  set(module_dir ${PROJECT_SOURCE_DIR}/python/condjoin)
endif()
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${module_dir})
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${module_dir}/_core.pyi PYTHON_PATH ${module_dir} DEPENDS _core)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION condjoin)
  install(FILES ${module_dir}/_core.pyi DESTINATION condjoin)
endif()
