#!/bin/sh
# The argument is 1 on a first install, and more on an upgrade, which leaves a stopped service stopped.
if [ "$1" = 1 ]; then
  systemctl --quiet enable accelvitals.service || true
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  if [ "$1" = 1 ]; then action=start; else action=try-restart; fi
  # A daemon that runs is better than one that cannot start.
  if /usr/bin/accelvitals validate >/dev/null; then
    systemctl "$action" accelvitals.service || true
  else
    echo "accelvitals: the service was not started or restarted, since this release rejects its config." >&2
    echo "Mend the mistake above, then run: accelvitals validate && systemctl restart accelvitals" >&2
  fi
fi
