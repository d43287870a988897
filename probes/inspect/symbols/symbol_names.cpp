#include "inspect/symbols/symbol_names.hpp"

#include <cxxabi.h>

#include <array>
#include <cstdlib>
#include <memory>

#include "base/node_files.hpp"

namespace accelvitals::inspect {
namespace {

using enum Family::Maker;

// The demangler recurses, and its output can grow exponentially with the name.
constexpr std::size_t longest_demangled = 512;
constexpr std::ptrdiff_t most_back_references = 24;

// The first match wins, so a longer prefix comes before a shorter one.
constexpr auto families = std::to_array<Family>({
    {"rdma_*", "rdmacm", rdma_core, "librdmacm-dev", "rdma-core-devel", "rdma-core"},
    {"ibv_* _ibv_*", "ibverbs", rdma_core, "libibverbs-dev", "rdma-core-devel", "rdma-core"},
    {"mlx5dv_*", "mlx5", rdma_core, "libibverbs-dev", "rdma-core-devel", "rdma-core"},
    {"efadv_*", "efa", rdma_core, "libibverbs-dev", "rdma-core-devel", "rdma-core"},
    {"umad_*", "ibumad", rdma_core, "libibumad-dev", "rdma-core-devel", "rdma-core"},
    {"cupti[A-Z]*", "cupti", cuda_toolkit, "cuda-cupti-dev", "cuda-cupti", "cuda-cupti"},
    {"cuda[A-Z]* __cuda[A-Z]*", "cudart", cuda_toolkit, "cuda-cudart-dev", "cuda-cudart-devel", "cuda-cudart"},
    {"cublasLt*", "cublasLt", cuda_toolkit, "libcublas-dev", "libcublas-devel", "libcublas"},
    {"cublas[A-Z]*", "cublas", cuda_toolkit, "libcublas-dev", "libcublas-devel", "libcublas"},
    {"cudnn[A-Z]*", "cudnn", cuda_toolkit, "libcudnn9-dev-cuda", "libcudnn9-devel-cuda", "cudnn"},
    {"cufft[A-Z]*", "cufft", cuda_toolkit, "libcufft-dev", "libcufft-devel", "libcufft"},
    {"cuFile*", "cufile", cuda_toolkit, "libcufile-dev", "libcufile-devel", "libcufile"},
    {"curand[A-Z]*", "curand", cuda_toolkit, "libcurand-dev", "libcurand-devel", "libcurand"},
    {"cusolver[A-Z]*", "cusolver", cuda_toolkit, "libcusolver-dev", "libcusolver-devel", "libcusolver"},
    {"cusparseLt*", "cusparseLt", cuda_toolkit, "libcusparselt-dev", "libcusparselt-devel", "cusparselt"},
    {"cusparse[A-Z]*", "cusparse", cuda_toolkit, "libcusparse-dev", "libcusparse-devel", "libcusparse"},
    {"nccl[A-Z]*", "nccl", cuda_toolkit, "libnccl-dev", "libnccl-devel", "nccl"},
    {"nvJitLink* __nvJitLink*", "nvJitLink", cuda_toolkit, "libnvjitlink-dev", "libnvjitlink-devel", "libnvjitlink"},
    {"nvrtc[A-Z]*", "nvrtc", cuda_toolkit, "cuda-nvrtc-dev", "cuda-nvrtc-devel", "cuda-nvrtc"},
    {"nvml[A-Z]*", "nvidia-ml", nvidia_driver, "cuda-nvml-dev", "cuda-nvml-devel", "cuda-nvml-dev"},
    {"cu[A-Z]*", "cuda", nvidia_driver, "cuda-driver-dev", "cuda-driver-devel", "cuda-driver-dev"},
    {"_ZS[tsaiod]* _ZNS[tsaiod]* _ZNKS[tsaiod]* _ZT[VIST]S[tsaiod]* _ZT[VIST]NS[tsaiod]* _ZTVN10__cxxabiv1* "
     "_Z[nd][wal][mP]* __gxx_personality* __cxa_*_catch __cxa_throw* __cxa_*_exception __cxa_guard_* "
     "__cxa_pure_virtual",
     "stdc++", compiler, "g++", "gcc-c++", "libstdcxx-ng"},
});

constexpr auto hosts = std::to_array<std::pair<const char*, std::string_view>>({
    {"Py[A-Z_]* _Py[A-Z_]*", "Python"},
    {"Perl[A-Z_]* PL_*", "Perl"},
    {"rb_* ruby_*", "Ruby"},
    {"lua_* luaL_*", "Lua"},
    {"napi_* node_* uv_* _ZN2v8* _ZNK2v8* _ZN4node*", "Node.js"},
    {"Tcl_*", "Tcl"},
    {"R_* Rf_*", "R"},
    {"jl_* ijl_*", "Julia"},
    {"enif_*", "Erlang"},
    {"slurm_* spank_*", "Slurm"},
    {"ps_p[dg]* ps_l[gs]et* ps_get*", "a debugger"},
    {"__asan_* __tsan_* __ubsan_* __sanitizer_*", "a sanitizer's runtime"},
});

bool matches_any(const char* patterns, const std::string& name) {
  for (std::string_view rest = patterns; !rest.empty(); rest = after(rest, " ")) {
    if (name.starts_with(rest.front()) && matches(std::string(before(rest, " ")), name)) return true;
  }
  return false;
}

struct Free {
  void operator()(char* memory) const { std::free(memory); }
};

}  // namespace

const Family* family_of_symbol(const std::string& symbol) {
  if (contains(symbol, "St3__1")) return nullptr;  // libc++
  const auto* found =
      std::ranges::find_if(families, [&](const Family& each) { return matches_any(each.pattern, symbol); });
  return found == families.end() ? nullptr : found;
}

const Family* family_of_library(std::string_view path) {
  const std::string name = link_name(path);
  // A part, such as libcudnn_ops, is of its library's family.
  const bool is_part = name.starts_with("cudnn_") || name == "nvrtc-builtins";
  const auto* found =
      std::ranges::find(families, is_part ? name.substr(0, name.find_first_of("_-")) : name, &Family::name);
  return found == families.end() ? nullptr : found;
}

bool is_made_by(Family::Maker maker, std::string_view library_path) {
  const Family* family = family_of_library(library_path);
  return family != nullptr && family->maker == maker;
}

std::string link_name(std::string_view path) {
  const std::string name = base_name(path);
  return name.starts_with("lib") ? std::string(before(name, ".so").substr(3)) : "";
}

bool is_library_name(std::string_view name) {
  const std::string_view numbers = after(name, ".so.");
  return name.ends_with(".so") ||
         (!numbers.empty() && numbers.find_first_not_of("0123456789.") == std::string_view::npos);
}

std::string_view host_supplying(const std::string& symbol) {
  for (const auto& [patterns, host] : hosts) {
    if (matches_any(patterns, symbol)) return host;
  }
  return "";
}

bool is_toolchain_symbol(const std::string& symbol) {
  return matches_any(
      "_GLOBAL_OFFSET_TABLE_ _DYNAMIC _TLS_MODULE_BASE_ __dso_handle __start_* __stop_* __ehdr_start "
      "__executable_start __bss_start __*_array_start __*_array_end _end _edata _etext end edata etext atexit "
      "at_quick_exit pthread_atfork __stack_chk_fail_local __cpu_* __aarch64_* __gcov_* stat stat64 [fl]stat "
      "[fl]stat64 fstatat fstatat64 mknod",
      symbol);
}

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > longest_demangled ||
      std::ranges::count(symbol, '_') > most_back_references) {
    return printable(symbol, longest_demangled);
  }
  const std::unique_ptr<char, Free> plain(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return printable(plain ? plain.get() : symbol, longest_demangled);
}

bool uses_new_cxx_abi(std::string_view symbol) { return contains(symbol, "cxx11"); }

bool differ_in_cxx_abi(const std::string& symbol, std::string_view other) {
  constexpr std::size_t common_start = 5;
  if (uses_new_cxx_abi(symbol) == uses_new_cxx_abi(other) || !other.starts_with(symbol.substr(0, common_start)))
    return false;
  const auto function = [](const std::string& name) {
    return replace_all(std::string(before(demangled(name), "(")), "[abi:cxx11]", "");
  };
  return function(symbol) == function(std::string(other));
}

std::string symbols_in_prose(Strings symbols, std::size_t limit) {
  for (std::size_t index = 0; index < symbols.size() && index <= limit; ++index)
    symbols[index] = demangled(symbols[index]);
  return list_in_prose(symbols, limit);
}

}  // namespace accelvitals::inspect
