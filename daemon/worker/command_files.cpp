#include "daemon/worker/command_files.hpp"

#include <cctype>
#include <span>
#include <stdexcept>

#include "base/format.hpp"
#include "base/node_files.hpp"

namespace accelvitals {
namespace {

constexpr std::size_t program_limit = 200;
constexpr std::size_t first_line_limit = 256;  // the kernel's own

using Words = std::span<const std::string>;

enum class Launcher : std::uint8_t { none, wrapper, shell, python, other_interpreter };

Launcher launcher_named(const std::string& path) {
  static const Strings wrappers = words(
      "busybox chrt command env exec flock ionice nice nohup numactl prlimit runuser setpriv setsid stdbuf sudo "
      "taskset time timeout unshare");
  static const Strings shells = words(". ash bash csh dash fish ksh mksh sh source tcsh zsh");
  static const Strings others = words("awk expect gawk lua mawk node nodejs perl php Rscript ruby tclsh");
  std::string name = base_name(path);
  if (name != ".") name.erase(name.find_last_not_of("0123456789.") + 1);  // python3.11
  if (is_among(name, wrappers)) return Launcher::wrapper;
  if (is_among(name, shells)) return Launcher::shell;
  if (name.ends_with("python")) return Launcher::python;
  return is_among(name, others) ? Launcher::other_interpreter : Launcher::none;
}

/// Whether a word such as -ec has one of these one-letter options at its end.
bool ends_in_option(std::string_view word, std::string_view letters) {
  return word.size() > 1 && word[0] == '-' && word[1] != '-' && letters.find(word.back()) != std::string_view::npos;
}

bool is_assignment(std::string_view word) { return contains(word, "=") && !contains(before(word, "="), "/"); }

Strings followed_by(Strings first, Words rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

class CommandReader {
 public:
  explicit CommandReader(std::string search_path) : search_path_(std::move(search_path)) {}

  /// The first word is a program, by its path or by a name on PATH.
  void read_command(Words command) {
    if (++programs_ > program_limit)
      throw std::runtime_error(text("the command leads to more than {} programs", program_limit));
    const std::string program = find_program(command[0]);
    const Words arguments = command.subspan(1);
    if (const Strings interpreter = interpreter_of(program); !interpreter.empty()) {
      read_command(followed_by(interpreter, Strings{program}));
    }
    Launcher launcher = launcher_named(command[0]);
    if (launcher == Launcher::none) launcher = launcher_behind(program);
    if (launcher == Launcher::wrapper) {
      read_wrapped(arguments, base_name(command[0]) == "flock");
    } else if (launcher != Launcher::none) {
      read_interpreted(launcher, arguments);
    }
  }

  Strings take_paths() { return std::move(paths_); }

 private:
  /// Every program of busybox is a link to it, so a link says nothing of a wrapper.
  [[nodiscard]] Launcher launcher_behind(const std::string& program) const {
    const Launcher launcher = launcher_named(files_.real_path(program).value_or(""));
    return launcher == Launcher::wrapper ? Launcher::none : launcher;
  }

  /// The places that a search tries, up to the one that has the name.
  [[nodiscard]] Strings places_of(const std::string& name) const {
    if (contains(name, "/")) return {name};
    Strings places;
    for (const auto& folder : split(search_path_, ':')) {
      places.push_back(text("{}/{}", folder.empty() ? "." : folder, name));
      const auto status = files_.status(places.back());
      if (status && S_ISREG(status->st_mode) && (status->st_mode & 0111U) != 0) break;
    }
    return places;
  }

  [[nodiscard]] bool names_a_file(const std::string& name) const {
    const Strings places = places_of(name);
    return !places.empty() && files_.is_file(places.back());
  }

  std::string find_program(const std::string& name) {
    const Strings places = places_of(name);
    for (const auto& place : places) add_unique(paths_, place);
    return places.empty() ? "" : places.back();
  }

  /// The words of a #! line, the first time that the file is met.
  Strings interpreter_of(const std::string& program) {
    if (is_among(program, opened_)) return {};
    opened_.push_back(program);
    const std::string start = files_.read(program, first_line_limit).value_or("");
    if (!start.starts_with("#!")) return {};
    Strings line = words(before(std::string_view(start).substr(2), "\n"));
    if (!line.empty() && !contains(line[0], "/")) line[0] = "./" + line[0];  // the kernel does not search PATH
    return line;
  }

  void read_assignment(const std::string& word) {
    static const Strings code_variables = words("BASH_ENV LD_AUDIT LD_LIBRARY_PATH LD_PRELOAD PERL5LIB PYTHONPATH");
    const std::string_view name = before(word, "=");
    if (name == "PATH") search_path_ = after(word, "=");
    if (!is_among(name, code_variables)) return;
    for (const auto& path : split(after(word, "="), ':')) {
      if (path.starts_with('/')) add_unique(paths_, path);
    }
  }

  /// A wrapper's options differ from one to the next, so its program is the first word that can be one.
  void read_wrapped(Words arguments, bool takes_lock_file) {
    static const Strings naming_options = words("-g -u --group --unset --user");
    for (std::size_t index = 0; index < arguments.size(); ++index) {
      const std::string& word = arguments[index];
      const Words rest = arguments.subspan(index + 1);
      if (word.empty() || word[0] == '-' || std::isdigit(static_cast<unsigned char>(word[0])) != 0) {
        if (is_among(word, naming_options)) ++index;
      } else if (contains(word, " ") && !is_assignment(word) && !names_a_file(word)) {
        return read_wrapped(followed_by(words(word), rest), false);  // env -S, flock -c
      } else if (is_assignment(word)) {
        read_assignment(word);
      } else if (std::exchange(takes_lock_file, false) || (contains(word, "/") && files_.is_folder(word))) {
        continue;
      } else if (contains(word, "/") || names_a_file(word)) {
        return read_command(arguments.subspan(index));
      } else {
        find_program(word);  // an option's value, or a program that someone could still add
      }
    }
  }

  void read_interpreted(Launcher launcher, Words arguments) {
    const char* text_options = launcher == Launcher::shell ? "c" : launcher == Launcher::python ? "cm" : "eE";
    bool may_be_value = false;
    bool is_text = false;
    for (const std::string& word : arguments) {
      is_text |= ends_in_option(word, text_options);
      if (word.starts_with('-') || word.starts_with('+')) {
        may_be_value = true;
      } else if (is_text) {
        if (launcher == Launcher::shell) read_shell_text(word);
        if (launcher == Launcher::python) add_unique(paths_, std::string("."));  // it imports from there first
        return;
      } else if (std::exchange(may_be_value, false) && !contains(word, "/") && !files_.is_file(word)) {
        continue;  // -o pipefail
      } else if (files_.is_folder(word) && launcher != Launcher::python) {
        add_unique(paths_, word);  // perl -I FOLDER
      } else {
        return read_script(launcher, word);
      }
    }
  }

  void read_script(Launcher launcher, const std::string& script) {
    add_unique(paths_, script);
    if (launcher == Launcher::shell && !files_.exists(script)) find_program(script);
    // Python imports from beside its script before it looks anywhere else.
    if (const auto real = files_.real_path(script); real && launcher == Launcher::python)
      add_unique(paths_, files_.is_folder(*real) ? *real + "/__main__.py" : parent_folder(*real));
  }

  /// The plain commands of `sh -c`, up to the first quote. What needs a shell to be understood is the author's care.
  void read_shell_text(std::string code) {
    code.erase(std::min(code.find_first_of("'\"`\\#"), code.size()));
    std::ranges::replace_if(code, [](char letter) { return contains(";&|()", {&letter, 1}); }, '\n');
    for (const auto& line : lines(code)) {
      Strings command = words(before(before(line, ">"), "<"));
      while (!command.empty() && is_assignment(command[0])) command.erase(command.begin());
      if (command.empty() || contains(command[0], "$")) continue;
      const bool is_known = contains(command[0], "/") || names_a_file(command[0]);
      if (is_known || launcher_named(command[0]) != Launcher::none) read_command(command);
    }
  }

  NodeFiles files_;
  std::string search_path_;
  Strings paths_;
  Strings opened_;
  std::size_t programs_ = 0;
};

}  // namespace

Strings files_run_by(const Strings& command, const std::string& search_path) {
  CommandReader reader(search_path.empty() ? "/bin:/usr/bin" : search_path);
  reader.read_command(command);
  return reader.take_paths();
}

}  // namespace accelvitals
