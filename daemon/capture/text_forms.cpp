#include "daemon/capture/text_forms.hpp"

#include <array>
#include <regex>

#include "base/strings.hpp"

namespace accelvitals::anonymizing {
namespace {

struct Form {
  Kind kind;
  const char* sign;     ///< No text without it can match, so it saves the search.
  const char* pattern;  ///< Its first group is the value. Each repeat is bounded, since std::regex recurses.
};

// clang-format off
constexpr std::array forms{
    Form{Kind::url, "://", R"re(\b([a-z][a-z0-9+]{1,15}://[^\s`"'<>]{0,500}[^\s`"'<>.,;)]))re"},
    Form{Kind::account, "@", R"re(\b([\w.+-]{1,64}@[a-zA-Z0-9](?:[a-zA-Z0-9.-]{0,250}[a-zA-Z0-9])?)(?![\w-]))re"},
    Form{Kind::host, ":/", R"re((?:^|[ (=])([\w.-]{1,100}):/(?!/))re"},
    Form{Kind::host, ".", R"re((?:^|[^\w./-])((?:[\w-]{1,63}\.){1,8})re"
         R"re((?:com|org|net|edu|gov|io|ai|cloud|local|localdomain|internal|lan|corp|cluster|example)))re"
         R"re((?![\w-]|\.\w))re"},
    Form{Kind::path, "/", R"re((?:^|[\s`'"(\[=:,])(/[\w.][\w./+@~%*\\\x80-\xff-]{0,500}[\w*\x80-\xff]))re"},
    Form{Kind::job, "pod/", R"re((?:^|[^\w/-])(pod/(?:[a-z0-9-]{1,63}/)?[a-z0-9.-]{0,252}[a-z0-9]))re"},
    Form{Kind::job, "container/", R"re(\b(container/[[:xdigit:]]{12})\b)re"},
    Form{Kind::process, "name=", R"re(pid=\d{1,10}, name=([^,]{1,64}))re"},
    Form{Kind::process, "Comm: ", R"re(Comm: (\S{1,64}))re"},
    Form{Kind::serial, "erial", R"re([Ss]erial(?: [Nn]umber:?|[:=]) ?(\w{1,64}))re"},
    Form{Kind::uuid, "-", R"re((?:^|[^[:xdigit:]])([[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12})\b)re"},
    Form{Kind::uuid, "GPU-", R"re(\b(GPU-[[:xdigit:]]{8}(?:-[[:xdigit:]]{1,12}){0,4})\b)re"},
    Form{Kind::interface, "x", R"re(\b((?:en|wl|ww|ib|roce|iw|opa)x[[:xdigit:]]{12,16})\b)re"},
    // A memory address has as many digits as a GUID, but begins with 0000 or ffff.
    Form{Kind::address, "", R"re(\b((?:0x|(?=\d{0,15}[a-fA-F]))(?!0000|ffff)[[:xdigit:]]{16})\b)re"},
    Form{Kind::address, "-", R"re((?:^|[^\w-])([[:xdigit:]]{2}(?:-[[:xdigit:]]{2}){5})(?![\w-]))re"},
    Form{Kind::address, ":", R"re((?:^|[^\w:.]|[g-zG-Z]:))re"
         R"re(([[:xdigit:]]{1,4}(?::[[:xdigit:]]{0,4}){1,18}:(?::|[[:xdigit:]]{0,4}\b|\B))(?!\w|\.\d))re"},
    Form{Kind::address, ".", R"re((?:^|[^\w.-])((?:\d{1,3}\.){3}\d{1,3})(?![\w+~-]|\.\w))re"}};
// clang-format on

}  // namespace

std::vector<std::pair<Kind, std::string>> personal_values_in(const std::string& text) {
  static const auto patterns = [] {
    std::vector<std::regex> compiled;
    compiled.reserve(forms.size());
    for (const Form& form : forms) compiled.emplace_back(form.pattern);
    return compiled;
  }();
  // A kernel line is stored as /dev/kmsg spells it.
  const std::string spaced = replace_all(replace_all(text, "\\x0a", " "), "\\x09", " ");
  std::vector<std::pair<Kind, std::string>> values;
  for (std::size_t row = 0; row < forms.size(); ++row) {
    if (!contains(spaced, forms[row].sign)) continue;
    for (std::sregex_iterator match(spaced.begin(), spaced.end(), patterns[row]), end; match != end; ++match)
      values.emplace_back(forms[row].kind, (*match)[1]);
  }
  return values;
}

}  // namespace accelvitals::anonymizing
