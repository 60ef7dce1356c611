# The installed C++ library. It is shared and links its dependencies privately, so its users find none of them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(condjoin SHARED $<TARGET_OBJECTS:condjoin_api>)
add_library(condjoin::condjoin ALIAS condjoin)
target_link_libraries(condjoin PRIVATE condjoin_exec)
target_compile_features(condjoin PUBLIC cxx_std_20)
target_include_directories(condjoin PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(condjoin PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  INSTALL_RPATH_USE_LINK_PATH ON)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/condjoin)
write_basic_package_version_file(condjoinConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS condjoin EXPORT condjoin)
install(DIRECTORY include/condjoin TYPE INCLUDE)
install(FILES LICENSE ${bundled_licences} TYPE DOC)
install(EXPORT condjoin NAMESPACE condjoin:: FILE condjoinConfig.cmake DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/condjoinConfigVersion.cmake DESTINATION ${package_dir})
