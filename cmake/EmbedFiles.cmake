# Usage: qverify_embed_files(OUTPUT HEADER FUNCTION NAME=PATH...)
# Writes the source file OUTPUT, which defines FUNCTION of HEADER to return those EmbeddedFiles.
function(qverify_embed_files output header function)
  set(rows "")
  foreach(entry IN LISTS ARGN)
    string(REGEX MATCH "^([^=]*)=(.*)$" entry "${entry}")
    file(READ ${CMAKE_MATCH_2} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CMAKE_MATCH_2})
    string(APPEND rows "      {\"${CMAKE_MATCH_1}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "@header@"

const std::vector<qverify::EmbeddedFile>& @function@() {
  static const std::vector<qverify::EmbeddedFile> kFiles = {
@rows@  };
  return kFiles;
}
]])
endfunction()
