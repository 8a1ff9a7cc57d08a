#!/bin/sh
set -e
getent passwd benchline >/dev/null ||
	useradd --system --user-group --home-dir /var/lib/benchline --no-create-home --shell /usr/sbin/nologin benchline
# The server is not started: most installs are on machines that only upload.
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart benchline.service
fi
