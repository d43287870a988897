# awk -f compare-readings.awk METRICS XML: sets the gpu probe's metrics beside `nvidia-smi -q -x`, and exits with 1 if
# they differ. It prints no serial number or UUID.

function label(name,    start, rest) {
  start = index($0, name "=\"")
  rest = substr($0, start + length(name) + 2)
  return start ? substr(rest, 1, index(rest, "\"") - 1) : ""
}

# ours[gpu, key] may differ from theirs[gpu, path] times `unit` by `margin`. With no margin, both are text.
function compare(gpu, key, path, unit, margin,    mine, other, is_same) {
  other = theirs[gpu, path]
  if (other == "" || other ~ /^(N\/A|\[)/) return
  mine = ours[gpu, key]
  if (margin != "" && mine != "") mine /= unit
  is_same = mine != "" && (margin == "" ? mine "" == other "" : (mine - (other + 0)) ^ 2 <= margin ^ 2)
  compared++
  if (is_same) return
  differences++
  if (key ~ /serial|uuid/) print gpu, key, "differs"
  else print gpu, key ": ours", (mine == "" ? "is missing" : mine) ", nvidia-smi", other
}

FILENAME == ARGV[1] && /^accelvitals_gpu_/ {
  key = substr($0, 17, index($0, "{") - 17) (label("cause") == "" ? "" : "_" label("cause"))
  ours[label("device"), key] = $NF
  if (key == "info") {
    split("model serial uuid vbios", names)
    for (each in names) ours[label("device"), names[each]] = label(names[each])
  }
}

FILENAME == ARGV[2] {
  split($0, parts, /[<>]/)
  if (parts[2] ~ /^gpu id=/) {
    gpu = tolower(label("id"))
    sub(/^0000/, "", gpu)
    gpus[gpu]
    depth = 0
  } else if (parts[2] ~ /^\//) {
    depth--
  } else if (parts[4] != "") {
    theirs[gpu, (depth > 0 ? within[depth] "/" : "") parts[2]] = parts[3]
  } else if (parts[2] != "" && parts[2] !~ /\/$/) {
    within[++depth] = parts[2]
  }
}

END {
  for (gpu in gpus) {
    compare(gpu, "model", "product_name")
    compare(gpu, "serial", "serial")
    compare(gpu, "uuid", "uuid")
    compare(gpu, "vbios", "vbios_version")
    compare(gpu, "memory_total_bytes", "fb_memory_usage/total", 2 ^ 20, 1)
    compare(gpu, "memory_used_bytes", "fb_memory_usage/used", 2 ^ 20, 16)
    compare(gpu, "temperature_celsius", "temperature/gpu_temp", 1, 5)
    compare(gpu, "memory_temperature_celsius", "temperature/memory_temp", 1, 5)
    compare(gpu, "power_limit_watts", "gpu_power_readings/current_power_limit", 1, 1)
    compare(gpu, "power_limit_watts", "power_readings/enforced_power_limit", 1, 1)
    compare(gpu, "pcie_link_width", "link_widths/current_link_width", 1, 0)
    compare(gpu, "pcie_link_max_generation", "pcie_gen/max_link_gen", 1, 0)
    compare(gpu, "pcie_replays_total", "pci/replay_counter", 1, 10)
    compare(gpu, "remapped_rows_corrected", "remapped_rows/remapped_row_corr", 1, 0)
    compare(gpu, "remapped_rows_uncorrected", "remapped_rows/remapped_row_unc", 1, 0)
  }
  print compared + 0, "readings compared,", differences + 0, "differ"
  exit differences || !compared
}
