#include "fabric/member/counters.hpp"

#include <thread>

#include "base/format.hpp"

namespace accelvitals::fabric {
namespace {

std::optional<std::uint64_t> read_counter(const NodeFiles& files, const rdma::Port& port, std::string_view file) {
  return parse_integer<std::uint64_t>(files.value(text("{}/{}", port.folder(), file)));
}

struct Volume {
  double bytes = 0;
  double packets = 0;  ///< Of soft-RoCE, which counts no bytes.
};

Volume read_volume(const NodeFiles& files, const rdma::Port& port) {
  const auto count = [&](std::string_view file) {
    return static_cast<double>(read_counter(files, port, file).value_or(0));
  };
  return {4 * (count("counters/port_xmit_data") + count("counters/port_rcv_data")),
          count("hw_counters/sent_pkts") + count("hw_counters/rcvd_pkts")};
}

}  // namespace

Counters read_error_counters(const NodeFiles& files, const rdma::Port& port) {
  Counters counters;
  for (const char* file :
       {"counters/symbol_error", "counters/port_rcv_errors", "counters/port_rcv_remote_physical_errors",
        "counters/local_link_integrity_errors", "counters/link_error_recovery", "counters/link_downed",
        "counters/port_xmit_discards", "counters/port_xmit_wait", "hw_counters/rx_icrc_encapsulated",
        "hw_counters/out_of_sequence", "hw_counters/packet_seq_err", "hw_counters/local_ack_timeout_err",
        "hw_counters/roce_adp_retrans", "hw_counters/rp_cnp_handled", "hw_counters/completer_retry_err",
        "hw_counters/out_of_seq_request", "hw_counters/rcvd_seq_err", "hw_counters/duplicate_request"}) {
    if (const auto value = read_counter(files, port, file)) counters[base_name(file)] = *value;
  }
  return counters;
}

std::string rises_between(const Counters& earlier, const Counters& later) {
  Strings rises;
  for (const auto& [name, value] : later) {
    if (earlier.contains(name) && value > earlier.at(name))
      rises.push_back(text("{} +{}", name, value - earlier.at(name)));
  }
  return join(rises);
}

Strings find_traffic(const NodeFiles& files, const std::vector<rdma::Port>& ports) {
  // Above what the subnet manager and the daemon's own loopback send.
  constexpr double share_of_line_rate = 0.001;
  constexpr double idle_packets = 100;
  std::vector<Volume> earlier;
  earlier.reserve(ports.size());
  for (const auto& port : ports) earlier.push_back(read_volume(files, port));
  std::this_thread::sleep_for(std::chrono::seconds(1));
  Strings traffic(ports.size());
  for (std::size_t index = 0; index < ports.size(); ++index) {
    const Volume later = read_volume(files, ports[index]);
    const double gigabits = (later.bytes - earlier[index].bytes) * 8 / 1e9;
    const double packets = later.packets - earlier[index].packets;
    if (gigabits > share_of_line_rate * ports[index].gbps.value_or(10)) {
      traffic[index] = text("It is carrying {:.3g} Gb/s.", gigabits);
    } else if (packets > idle_packets) {
      traffic[index] = text("It is carrying {:.0f} packets a second.", packets);
    }
  }
  return traffic;
}

}  // namespace accelvitals::fabric
