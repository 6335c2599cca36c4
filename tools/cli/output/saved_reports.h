// Reports that earlier runs left in files.
#pragma once

#include <string>
#include <vector>

namespace qverify::cli {

// The text of a JSON report; "-" is standard input. What cannot be one is refused from its size or
// its beginning. Throws InputError.
std::string ReadReportText(const std::string& file);

// Removes the reports that this command line is going to replace, so that an earlier pass cannot
// outlive a run that ends early. It reads the words itself, since they may not even parse. No other
// kind of file is removed, nor one that another word names.
void RemoveEarlierReports(const std::vector<std::string>& arguments);

}  // namespace qverify::cli
