# A plug-in with a planted bug, built for `qverify fuzz`.
#
#   CC=clang cmake -S . -B build -DCMAKE_PREFIX_PATH=path/to/qverify && cmake --build build
#   qverify fuzz --time 10s
cmake_minimum_required(VERSION 3.25)
project(my_kernel C)
find_package(qverify 0.1 CONFIG REQUIRED)

add_library(overrun MODULE overrun.c)
target_link_libraries(overrun PRIVATE qverify::plugin)
qverify_instrument(overrun)
