#!/bin/sh
set -e
# dpkg says "remove" and rpm says 0 when this is no upgrade. The data is kept.
if [ -d /run/systemd/system ] && { [ "$1" = remove ] || [ "$1" = 0 ]; }; then
	systemctl disable --now benchline.service
fi
