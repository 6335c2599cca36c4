# `pip install` has no way to get C++ libraries. So unless the caller points to them, or a conda
# environment is active and has them, a wheel is built with the environment that ./dev would create.

if(NOT SKBUILD OR DEFINED ENV{CMAKE_PREFIX_PATH} OR EXISTS "$ENV{CONDA_PREFIX}/include/hwy")
  return()
endif()

execute_process(COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/dev setup compiler COMMAND_ERROR_IS_FATAL ANY)
set(environment ${CMAKE_CURRENT_SOURCE_DIR}/.env)
set(CMAKE_CXX_COMPILER ${environment}/bin/clang++ CACHE FILEPATH "")
list(APPEND CMAKE_PREFIX_PATH ${environment})
set(CMAKE_UNITY_BUILD ON)
set(QVERIFY_BUILD_FUZZERS ON CACHE BOOL "")
set(QVERIFY_PRECOMPILE_HEADERS ON CACHE BOOL "")
