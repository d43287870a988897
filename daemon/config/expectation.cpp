#include "daemon/config/expectation.hpp"

#include <cfloat>

#include "base/format.hpp"
#include "base/version.hpp"
#include "daemon/config/values.hpp"

namespace accelvitals {
namespace {

std::string form_of(const DeclaredExpectation& declared) {
  if (!declared.form.empty()) return declared.form;
  const std::string range = declared.most == DBL_MAX ? text(", {} or more", declared.least)
                                                     : text(" from {} to {}", declared.least, declared.most);
  switch (declared.kind) {
    case AV_EXPECT_NUMBER: return "a number" + range;
    case AV_EXPECT_COUNT:
    case AV_EXPECT_DEVICES: return "a whole number" + range;
    case AV_EXPECT_RELEASE: return "a release as MAJOR.MINOR" + range;
    case AV_EXPECT_VERSION_RANGE: return R"(a version or range, in quotes, such as "2.1" or ">=2, <4")";
    case AV_EXPECT_SONAMES: return text("sonames such as {}1", declared.stem);
    case AV_EXPECT_TEXTS: return "a value, or a list of values";
    default: return "a single value";
  }
}

/// Nothing if it is not valid.
std::optional<std::string> normal_form(const std::string& word, const DeclaredExpectation& declared) {
  const auto in_range = [&](double number) { return number >= declared.least && number <= declared.most; };
  switch (declared.kind) {
    case AV_EXPECT_NUMBER:
      if (const auto number = parse_decimal(word); number && in_range(*number)) return word;
      break;
    case AV_EXPECT_COUNT:
    case AV_EXPECT_DEVICES:
      if (const auto count = parse_integer<std::uint64_t>(word); count && in_range(static_cast<double>(*count)))
        return std::to_string(*count);
      break;
    case AV_EXPECT_RELEASE:
      if (const auto version = Version::parse(word);
          version && version->size() <= 3 && in_range(static_cast<double>(version->part(0))) && version->part(1) <= 99)
        return text("{}.{}", version->part(0), version->part(1));
      break;
    case AV_EXPECT_VERSION_RANGE:
      if (VersionRange::parse(word)) return word;
      break;
    case AV_EXPECT_SONAMES:
      if (word.starts_with(declared.stem) && Version::parse(after(word, declared.stem))) return word;
      break;
    case AV_EXPECT_TEXTS:
      if (!word.empty()) return word;
      break;
    default: return word;
  }
  return std::nullopt;
}

}  // namespace

Strings read_expectation(const Yaml& value, const DeclaredExpectation& declared) {
  const std::string form = form_of(declared);
  const bool is_list = declared.kind == AV_EXPECT_SONAMES || declared.kind == AV_EXPECT_TEXTS;
  Strings all = is_list ? values::list(value) : Strings{values::scalar(value, form)};
  for (auto& word : all) {
    auto normal = normal_form(word, declared);
    if (!normal) throw YamlError(value.line, text("'{}' takes {}, not '{}'", declared.name, form, printable(word, 60)));
    word = std::move(*normal);
  }
  return all;
}

}  // namespace accelvitals
