qverify_library(judge judge.cc)
target_link_libraries(qverify_judge PUBLIC qverify_core)


add_subdirectory(generators)
add_subdirectory(laws)
