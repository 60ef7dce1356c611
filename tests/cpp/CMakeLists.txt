file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(condjoin_tests ${test_sources})
target_link_libraries(condjoin_tests PRIVATE condjoin_api condjoin_jobs condjoin_partition ${GTest_LINK})
add_test(NAME condjoin_tests COMMAND condjoin_tests)
