"""What only a real kernel can show: a device cgroup at work, and its own words when it rejects a module."""
from harness import vm
from harness.node import KERNEL
from harness.nvidia import add_gpus
from harness.parts import driver_files, part


def deny_devices(guest):
    guest.run("""mknod -m 666 /dev/nvidiactl c 195 255; mknod -m 666 /dev/nvidia-uvm c 509 0
                 mknod -m 666 /dev/nvidia0 c 195 0; mknod -m 666 /dev/nvidia1 c 195 1
                 mount -t tmpfs none /sys/bus/pci/devices
                 mkdir /run/devices; mount -t cgroup -o devices none /run/devices; mkdir /run/devices/job
                 echo 'c 195:0 rw' >/run/devices/job/devices.deny""")
    in_job = f"echo $$ >/run/devices/job/cgroup.procs; LD_LIBRARY_PATH={driver_files('r535')}"
    guest.check("driver", prefix=in_job).is_clean()
    guest.run("echo 'c 195:1 rw' >/run/devices/job/devices.deny")
    guest.check("driver", prefix=in_job).blames("device_cgroup_denied", "/dev/nvidia1", "create-dev-char-symlinks")


def lock_down(guest, node, real):
    module = node.root / f"usr/lib/modules/{KERNEL}/updates/dkms/nvidia.ko"
    guest.run(f"""mount -t securityfs none /sys/kernel/security || true
                  echo integrity >/sys/kernel/security/lockdown
                  for file in proc/keys dev/kmsg sys/kernel/security/lockdown; do
                      mount --bind /$file {node.root}/$file
                  done
                  ! insmod {module}""")
    cause = guest.check("driver", more=["--root", node.root]).blames("secure_boot_rejected", "locked down")
    assert "unsigned module" in cause["evidence"]["kernel_log"]

    # The complaint is still in the log, but this kernel's keyring has the key of its own modules.
    guest.run(f"cp {real} {module}")
    assert not guest.check("driver", more=["--root", node.root]).find(reason="secure_boot_rejected")


def test_cgroup_and_lockdown(node):
    add_gpus(node, loaded=False)
    for file in ("proc/keys", "sys/kernel/security/lockdown"):
        node.write(file, "")
    real = next(part("kernel").glob("lib/modules/*/kernel/drivers/net/ethernet/mellanox/mlx4/mlx4_core.ko"))
    with vm.boot() as guest:
        deny_devices(guest)
        lock_down(guest, node, real)
