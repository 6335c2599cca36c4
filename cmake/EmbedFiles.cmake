# Usage: qverify_embed_files(OUTPUT HEADER FUNCTION NAME=PATH...)
# Writes the source file OUTPUT, which defines FUNCTION of HEADER to return those EmbeddedFiles.
function(qverify_embed_files output header function)
  set(rows "")
  foreach(entry IN LISTS ARGN)
    string(REGEX MATCH "^([^=]*)=(.*)$" entry "${entry}")
    set(name ${CMAKE_MATCH_1})
    set(path ${CMAKE_MATCH_2})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(SIZE ${path} size)
    file(READ ${path} digits HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" escapes "${digits}")
    string(APPEND rows "      {\"${name}\", {\"${escapes}\", ${size}}},\n")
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
