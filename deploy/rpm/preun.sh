#!/bin/sh
# The argument is 0 on a removal, and more on an upgrade.
if [ "$1" = 0 ]; then
  if [ -d /run/systemd/system ]; then systemctl stop accelvitals.service || true; fi
  systemctl --quiet disable accelvitals.service || true
fi
