cmake_minimum_required(VERSION 3.22)
project(sessions LANGUAGES CXX)

if(NOT TARGET condjoin::condjoin)
  find_package(condjoin 0.2 REQUIRED)
endif()

add_executable(sessions sessions.cpp)
target_link_libraries(sessions PRIVATE condjoin::condjoin)
