"""The packages of the current build, and a root folder to run them in."""
import shlex

from harness.parts import BUILD, need_root
from harness.servers import output_of


def pack(generator, folder):
    output_of("cpack", "-G", generator, "-B", folder, "--config", BUILD / "CPackConfig.cmake", cwd=BUILD)
    return next(folder.glob({"TGZ": "*.tar.gz", "DEB": "*.deb", "RPM": "*.rpm"}[generator]))


def unpack_tarball(folder, destination):
    destination.mkdir(parents=True)
    output_of("tar", "--extract", "--strip-components=1", "--file", pack("TGZ", folder), "--directory", destination)
    return destination


def inside(root, mounts):
    """The words that run a command with `root` as its root. `mounts` maps a path there to (source, 'ro' or 'rw')."""
    need_root()
    script = []
    for path, (source, mode) in mounts.items():
        target = root / path.lstrip("/")
        target.mkdir(parents=True, exist_ok=True)
        script.append(shlex.join(["mount", "--rbind", "-o", mode, str(source), str(target)]))
    script.append(f'exec chroot {shlex.quote(str(root))} "$@"')
    return ["unshare", "--mount", "sh", "-ec", "\n".join(script), "sh"]
