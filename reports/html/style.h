#ifndef QVERIFY_REPORTS_HTML_STYLE_H_
#define QVERIFY_REPORTS_HTML_STYLE_H_

#include <vector>

#include "core/embedded_file.h"

namespace qverify::reports {

const std::vector<EmbeddedFile>& StyleSheets();

}  // namespace qverify::reports

#endif  // QVERIFY_REPORTS_HTML_STYLE_H_
