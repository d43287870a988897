#include <libmnl/libmnl.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include <array>
#include <memory>

#include "support/rdma/network.hpp"

namespace accelvitals::rdma {
namespace {

struct LinkInfo {
  std::string name;
  std::string kind;
  std::uint32_t master = 0;
};

std::string string_in(const nlattr* attribute) {
  return mnl_attr_validate(attribute, MNL_TYPE_NUL_STRING) == 0 ? mnl_attr_get_str(attribute) : "";
}

int take_kind(const nlattr* attribute, void* info) {
  if (mnl_attr_get_type(attribute) == IFLA_INFO_KIND) static_cast<LinkInfo*>(info)->kind = string_in(attribute);
  return MNL_CB_OK;
}

int take_attribute(const nlattr* attribute, void* info) {
  LinkInfo& link = *static_cast<LinkInfo*>(info);
  const auto type = mnl_attr_get_type(attribute);
  if (type == IFLA_IFNAME) link.name = string_in(attribute);
  if (type == IFLA_MASTER && mnl_attr_validate(attribute, MNL_TYPE_U32) == 0) link.master = mnl_attr_get_u32(attribute);
  return type == IFLA_LINKINFO ? mnl_attr_parse_nested(attribute, take_kind, info) : MNL_CB_OK;
}

int take_link(const nlmsghdr* message, void* info) {
  return mnl_attr_parse(message, sizeof(ifinfomsg), take_attribute, info);
}

/// Empty if the kernel does not say. It answers while the request is sent, so nothing here waits.
LinkInfo ask_for_link(std::uint32_t index) {
  if (index == 0) return {};
  const std::unique_ptr<mnl_socket, int (*)(mnl_socket*)> socket(
      mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK), mnl_socket_close);
  alignas(nlmsghdr) std::array<char, 32 << 10> buffer{};
  nlmsghdr* request = mnl_nlmsg_put_header(buffer.data());
  request->nlmsg_type = RTM_GETLINK;
  request->nlmsg_flags = NLM_F_REQUEST;
  static_cast<ifinfomsg*>(mnl_nlmsg_put_extra_header(request, sizeof(ifinfomsg)))->ifi_index = static_cast<int>(index);
  if (!socket || mnl_socket_sendto(socket.get(), request, request->nlmsg_len) < 0) return {};
  const ssize_t length = mnl_socket_recvfrom(socket.get(), buffer.data(), buffer.size());
  LinkInfo link;
  if (length <= 0 || mnl_cb_run(buffer.data(), static_cast<std::size_t>(length), 0, 0, take_link, &link) < 0) return {};
  return link;
}

}  // namespace

std::string vrf_of(const std::string& interface) {
  const LinkInfo master = ask_for_link(ask_for_link(::if_nametoindex(interface.c_str())).master);
  return master.kind == "vrf" ? master.name : "";
}

}  // namespace accelvitals::rdma
