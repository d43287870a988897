#include "host/gather/gather.hpp"

namespace accelvitals::host {
namespace {

Strings lines_without_comments(const NodeFiles& files, const std::string& path) {
  Strings kept;
  for (const auto& line : lines(files.read(path).value_or(""))) {
    if (const auto setting = trim(before(line, "#")); !setting.empty()) kept.emplace_back(setting);
  }
  return kept;
}

bool slurm_makes_channels(const NodeFiles& files) {
  // The last two are where a slurmd with no config of its own keeps the controller's.
  return std::ranges::any_of(
      Strings{"/etc/slurm/slurm.conf", "/opt/slurm/etc/slurm.conf", "/cm/shared/apps/slurm/etc/slurm/slurm.conf",
              "/run/slurm/conf/slurm.conf", "/var/spool/slurmd/conf-cache/slurm.conf"},
      [&](const auto& path) { return contains(join(lines_without_comments(files, path)), "switch/nvidia_imex"); });
}

}  // namespace

std::optional<Imex> read_imex(const Node& node) {
  const NodeFiles& files = node.files();
  Imex imex{.nodes_file = "/etc/nvidia-imex/nodes_config.cfg"};
  for (const auto& line : lines_without_comments(files, "/etc/nvidia-imex/config.cfg")) {
    if (trim(before(line, "=")) == "IMEX_NODE_CONFIG_FILE") imex.nodes_file = trim(after(line, "="));
  }
  imex.nodes = lines_without_comments(files, imex.nodes_file).size();
  if (imex.nodes == 0) return std::nullopt;
  imex.is_running = !processes_named(files, "nvidia-imex").empty();
  imex.channels = files.glob(node.layout().device_dir, "nvidia-caps-imex-channels/channel*").size();
  imex.slurm_makes_channels = imex.channels == 0 && slurm_makes_channels(files);
  imex.jobs_run_in_pods = node.layout().jobs == JobPlace::pods;
  return imex;
}

}  // namespace accelvitals::host
