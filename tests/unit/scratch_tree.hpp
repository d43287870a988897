#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/node_files.hpp"

namespace accelvitals {

/// A folder that stands for a node's root, removed with its owner.
class ScratchTree {
 public:
  ScratchTree() : root_(std::filesystem::temp_directory_path() / "accelvitals-XXXXXX") {
    if (::mkdtemp(root_.data()) == nullptr) throw_errno("mkdtemp");
  }
  ScratchTree(const ScratchTree&) = delete;
  ScratchTree& operator=(const ScratchTree&) = delete;
  ~ScratchTree() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] NodeFiles files() const { return NodeFiles(root_); }

  void write(const std::string& path, std::string_view content) const { std::ofstream(prepared(path)) << content; }
  void link(const std::string& path, const std::string& target) const {
    std::filesystem::create_symlink(target, prepared(path));
  }

 private:
  [[nodiscard]] std::string prepared(const std::string& path) const {
    std::filesystem::create_directories(root_ + parent_folder(path));
    return root_ + path;
  }

  std::string root_;
};

}  // namespace accelvitals
