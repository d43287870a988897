#include "base/format.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/cli/output.hpp"
#include "daemon/config/values.hpp"
#include "daemon/session.hpp"
#include "report/finding_json.hpp"
#include "report/names.hpp"

namespace accelvitals {

int run_explain(const Arguments& arguments) {
  const Session session(arguments);
  Strings codes;
  Strings paragraphs;
  Json entries = Json::array();
  for (const auto& reason : all_reasons(session.plugins())) {
    codes.push_back(reason.code);
    if (!arguments.code.empty() && replace_all(lowercase(arguments.code), "-", "_") != reason.code) continue;
    paragraphs.push_back(text("{} (status: {}, action: {})\n  {}\n", reason.code, name_of(reason.status),
                              name_of(reason.action), reason.meaning));
    entries.push_back(pairs_json({{"code", reason.code},
                                  {"status", std::string(name_of(reason.status))},
                                  {"action", std::string(name_of(reason.action))},
                                  {"meaning", reason.meaning}}));
  }
  // A bare number may be the code of more than one vendor library.
  for (const auto& plugin : session.plugins()) {
    if (!plugin.description || plugin.description->explanation.empty()) continue;
    paragraphs.push_back(plugin.description->explanation + "\n");
    entries.push_back(pairs_json({{"code", arguments.code}, {"meaning", plugin.description->explanation}}));
  }
  if (paragraphs.empty()) {
    const bool is_number = arguments.code.find_first_of("0123456789") != std::string::npos;
    throw UsageError(values::unknown_name("code", arguments.code, is_number ? Strings{} : codes));
  }
  print(arguments.format == Format::json ? dump(entries, 2) + "\n" : join(paragraphs, "\n"));
  return 0;
}

}  // namespace accelvitals
