#include "base/redaction.hpp"

#include <array>

#include "base/strings.hpp"

namespace accelvitals {
namespace {

constexpr auto nowhere = std::string_view::npos;

/// A URL without what stands before its "://". A password may hold any character, so only the last @ ends it.
std::string_view server_of_url(std::string_view rest) {
  const std::size_t at = rest.rfind('@');
  if (at != nowhere && rest.find_first_of("?#") < at) return "";  // the @ may as well be in a query
  rest.remove_prefix(at + 1);
  return rest.substr(0, rest.find_first_of("/?#;,'\"`)> "));
}

/// A site's script is named by its absolute path. Any other command is a plugin's own advice.
std::string script_in(std::string_view command_line) {
  const bool is_script = command_line.starts_with('/') || command_line.starts_with("'/");
  return is_script ? program_in(command_line) : std::string(command_line);
}

struct Quotation {
  std::string_view opening;
  std::string_view closing;
  std::string (*shortened)(std::string_view);
};

constexpr std::array quotations{Quotation{"They were installed by `", "` at ", program_in},
                                Quotation{"Run `", "` for details.", script_in},
                                Quotation{"nvidia is not loaded: `", "` in /", without_rule_arguments}};

}  // namespace

std::string program_in(std::string_view command_line) {
  const std::string_view line = trim(command_line);
  const std::size_t quote_end = line.starts_with('\'') ? line.find('\'', 1) : nowhere;
  const std::string_view word = line.substr(0, quote_end != nowhere ? quote_end + 1 : line.find_first_of(" \t"));
  return contains(word, "=") || contains(word, "://") ? "" : printable(word, 200);
}

std::string without_rule_arguments(std::string_view rule) {
  Strings kept = words(rule);
  kept.resize(std::min<std::size_t>(kept.size(), 3));
  return join(kept, " ");
}

std::string server_in(std::string_view source) {
  if (contains(source, "://") && !contains(before(source, "://"), "="))
    return std::string(before(source, "://")).append("://").append(server_of_url(after(source, "://")));
  // Lustre's "10.0.0.1@o2ib:/fs" and sshfs's "user@host:/" have no colon before the @, as "//user:password@host" has.
  if (contains(source, "@") && (source.starts_with("//") || contains(before(source, "@"), ":")))
    source.remove_prefix(source.rfind('@') + 1);
  // Ceph lists its servers with commas, and rclone its options.
  const std::size_t option = source.find_first_of("=?");
  if (option == nowhere) return std::string(source);
  const std::size_t list = source.find_first_of(",?");
  return std::string(source.substr(0, std::min(option, list)));
}

std::string with_short_urls(std::string_view line) {
  Strings parts = split(line, ' ');
  for (std::string& part : parts) {
    if (contains(part, "://")) part = server_in(part);
  }
  return join(parts, " ");
}

std::string without_quoted_arguments(std::string sentence) {
  for (const auto& [opening, closing, shortened] : quotations) {
    std::size_t start = sentence.find(opening);
    if (start == nowhere) continue;
    start += opening.size();
    std::size_t end = sentence.rfind(closing);
    // The history cuts long texts, and with them the end of a quotation.
    if (sentence.find('`', start) == nowhere) end = sentence.size();
    if (end == nowhere || end < start) continue;
    sentence.replace(start, end - start, shortened(std::string_view(sentence).substr(start, end - start)));
  }
  return sentence;
}

}  // namespace accelvitals
