file(GLOB scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cases.py serve.py with_*.py)
list(TRANSFORM scripts REPLACE "^.+$" "\\0=${CMAKE_CURRENT_SOURCE_DIR}/\\0")
qverify_embed_files(scripts.cc tools/peers/scripts.h qverify::peers::Scripts ${scripts}
  tflite_graph.py=${PROJECT_SOURCE_DIR}/tools/adapters/tflite_graph.py
  tflite_models.py=${PROJECT_SOURCE_DIR}/tools/adapters/tflite_models.py)

qverify_library(peers COLD ${CMAKE_CURRENT_BINARY_DIR}/scripts.cc programs.cc)
target_link_libraries(qverify_peers
  PUBLIC qverify_bench
  PRIVATE qverify_hosts qverify_model_files nlohmann_json::nlohmann_json)

# oneDNN is linked into this program alone.
find_package(dnnl 3 CONFIG QUIET)
if(dnnl_FOUND AND NOT SKBUILD)
  add_executable(qverify_onednn onednn_main.cc onednn_variants.cc)
  target_link_libraries(qverify_onednn
    PRIVATE qverify_bench qverify_formats nlohmann_json::nlohmann_json DNNL::dnnl)
  # oneDNN may need a newer libstdc++ than the compiler has, and then has it in its own folder.
  target_link_options(qverify_onednn PRIVATE -L$<TARGET_FILE_DIR:DNNL::dnnl>)
  qverify_use_headers(qverify_onednn project)
endif()

qverify_pytest(peers_test.py)
