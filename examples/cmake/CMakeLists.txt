# A project of a user's, with each part of the installed package.
#
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=path/to/qverify && cmake --build build
#   ctest --test-dir build
cmake_minimum_required(VERSION 3.25)
project(my_runtime C CXX)
find_package(qverify 0.1 CONFIG REQUIRED)
enable_testing()

add_executable(use_kernels use_kernels.cc)
target_link_libraries(use_kernels PRIVATE qverify::kernels)
add_test(NAME use_kernels COMMAND use_kernels)

add_executable(use_reference use_reference.cc)
target_link_libraries(use_reference PRIVATE qverify::reference qverify::api)
add_test(NAME use_reference COMMAND use_reference)

add_library(kernel MODULE ../c/kernel.c)
target_link_libraries(kernel PRIVATE qverify::plugin)
qverify_add_test(gate TARGET kernel CONFIG qverify.toml OPS requantize CASES 500)
