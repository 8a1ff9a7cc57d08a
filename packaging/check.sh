#!/bin/sh
# Uses what make dist built as a stranger would, in the empty folder given: unpacks
# the archive, runs the main job from it, and installs from a clone. For Debian.
set -eu
root=$PWD
architecture=$(go env GOARCH)
(cd dist && sha256sum --quiet -c SHA256SUMS)
mkdir "$1/stranger" && cd "$1/stranger"

tar -xzf "$root"/dist/benchline-*-linux-"$architecture".tar.gz --strip-components 1
grep -q wazero THIRD-PARTY-LICENSES
if ldd ./benchline >/dev/null 2>&1; then echo "the binary is not static" >&2 && exit 1; fi
dpkg-deb -x "$root"/dist/benchline_*_"$architecture".deb deb
cmp benchline deb/usr/bin/benchline
test -f deb/usr/lib/systemd/system/benchline.service
for package in "$root"/dist/*.rpm; do rpm -qlp "$package" | grep -qx /usr/lib/systemd/system/benchline.service; done

unset BENCHLINE_ADMIN_TOKEN BENCHLINE_DB GITHUB_STEP_SUMMARY
export BENCHLINE_CACHE="$PWD/cache"
./benchline serve --listen 127.0.0.1:0 2>server.log &
server=$!
trap 'kill $server' EXIT
for _ in $(seq 120); do grep -q 'listening address' server.log && break || sleep 0.5; done
BENCHLINE_URL=$(sed -n 's/.*listening address=\([^ ]*\).*/\1/p' server.log)
BENCHLINE_TOKEN=$(cat benchline-data/admin-token)
export BENCHLINE_URL BENCHLINE_TOKEN
for version in 1.15.0 1.16.0; do
	./benchline upload --stack ucx=$version --param ranks=2 docs/example/ucx-$version >/dev/null
done
status=0
./benchline check --head ucx=1.16.0 || status=$?
[ $status = 1 ] || { echo "check exited with $status on a regression" >&2 && exit 1; }
curl -fsS "$BENCHLINE_URL/signin" | grep -q Benchline

git clone -q "file://$root" clone
make -s -C clone install PREFIX="$PWD/prefix"
(cd clone && GOBIN="$PWD/../gobin" go install ./cmd/benchline)
prefix/bin/benchline version
gobin/benchline parse docs/example/ucx-1.15.0/osu_latency-01.txt >/dev/null
