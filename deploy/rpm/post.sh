#!/bin/sh
# The argument is 1 on a first install, and more on an upgrade, which leaves a stopped service stopped.
if [ "$1" = 1 ]; then
  systemctl --quiet enable accelvitals.service || true
fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || true
  if [ "$1" = 1 ]; then action=start; else action=try-restart; fi
  systemctl "$action" accelvitals.service || true
fi
