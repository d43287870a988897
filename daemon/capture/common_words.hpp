// The words and folders that every node has. They name no site, and a replay's rules depend on many of them.
#pragma once

#include <string>
#include <string_view>

namespace accelvitals::anonymizing {

bool is_common_word(std::string_view word);
/// Such as "cuda-12.4" or "python3": common words, short numbers and punctuation.
bool is_made_of_common_words(std::string_view name);
/// Whether a common word begins with these letters.
bool begins_a_common_word(std::string_view letters);
/// Whether the names below this folder come from the system's packages or the kernel.
bool is_system_folder(const std::string& path);
/// Whether the folders in one of this name are named after users.
bool holds_home_folders(std::string_view name);

}  // namespace accelvitals::anonymizing
