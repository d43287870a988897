// Command lines and URLs can hold passwords. These functions take from them what may be published.
#pragma once

#include <string>
#include <string_view>

namespace accelvitals {

/// The program of a command line, as it was typed. Empty if the first word is no program's name.
std::string program_in(std::string_view command_line);

/// "install nvidia /bin/false": a rule of modprobe.d without the arguments of its program.
std::string without_rule_arguments(std::string_view rule);

/// Where a mount's files are, without an account, options or a URL's path.
std::string server_in(std::string_view mount_source);

/// For a log's line: each URL in it is cut to its scheme and server.
std::string with_short_urls(std::string_view line);

/// For a stored message or fix. Earlier releases quoted whole command lines in some.
std::string without_quoted_arguments(std::string sentence);

}  // namespace accelvitals
