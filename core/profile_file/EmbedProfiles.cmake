# Writes OUTPUT, a source file that holds every .toml file of FOLDER.
function(qverify_embed_profiles folder output)
  file(GLOB paths ${folder}/*.toml)
  # The folder itself changes when a file is added. CONFIGURE_DEPENDS would run on every build.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder} ${paths})
  list(TRANSFORM paths REPLACE "^.*/(.*)\\.toml$" "\\1" OUTPUT_VARIABLE names)
  list(SORT names)
  set(rows "")
  foreach(name IN LISTS names)
    file(READ ${folder}/${name}.toml text)
    string(APPEND rows "      {\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "core/profile_file/builtin_texts.h"

const std::vector<qverify::ProfileText>& qverify::BuiltinProfileTexts() {
  static const std::vector<ProfileText> kTexts = {
@rows@  };
  return kTexts;
}
]])
endfunction()
