#include "daemon/cli/credential_flags.hpp"

#include <CLI/App.hpp>

#include "base/spawn.hpp"
#include "daemon/config/config.hpp"
#include "daemon/secret_file.hpp"

namespace accelvitals {
namespace {

/// Never from an argument, which every user of the machine can see.
std::string password_from(const std::string& file) {
  std::string password = file.empty() ? own_variable("ACCELVITALS_PASSWORD") : read_secret_file(file);
  while (password.ends_with('\n') || password.ends_with('\r')) password.pop_back();
  if (password.empty()) throw UsageError("--user needs a password, from --password-file or ACCELVITALS_PASSWORD");
  return password;
}

}  // namespace

void add_credential_flags(CLI::App& command, fleet::Credentials& credentials) {
  command.add_flag_callback(
      "--tls", [&credentials] { credentials.uses_tls = true; }, "Use HTTPS; each of the flags below does too");
  const auto add_file = [&](const char* name, std::string& path, const char* help) {
    const auto take = [&credentials, &path](const std::string& word) {
      read_secret_file(word);  // one clear error, and not a vague one for each host
      path = word;
      credentials.uses_tls = true;
    };
    return command.add_option_function<std::string>(name, take, help)->type_name("FILE");
  };
  add_file("--ca-file", credentials.authorities_file, "Trust only this CA");
  auto* certificate = add_file("--cert-file", credentials.certificate_file, "A client certificate");
  add_file("--key-file", credentials.key_file, "Its key, if that is a file of its own")->needs(certificate);

  auto* file = command.add_option("--password-file")->type_name("FILE");
  file->description("The user's password; default: $ACCELVITALS_PASSWORD");
  const auto take_user = [&credentials, file](const std::string& word) {
    if (word.empty() || contains(word, ":")) throw UsageError("--user takes a name, without a password");
    credentials.user = word;
    credentials.password = password_from(*file ? file->results().front() : "");
    credentials.uses_tls = true;
  };
  file->needs(
      command.add_option_function<std::string>("--user", take_user, "A user of the web config")->type_name("NAME"));
}

}  // namespace accelvitals
