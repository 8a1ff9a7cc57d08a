#!/bin/sh
# Builds the archives and packages into dist/. Run it through make dist.
set -eu
export VERSION="$1"
root=$PWD
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist && mkdir dist
cp packaging/postinstall.sh packaging/preremove.sh "$stage"

# licences prints the licence of Go, of uPlot, and of each module that the platform's binary links.
licences() {
	{
		echo "Go $("$GO" env GOROOT)"
		"$GO" list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}' ./cmd/benchline | sort -u
	} | while read -r name folder; do
		files=$(find "$folder/" -maxdepth 2 -type f ! -name '*.go' \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -ipath '*_licenses/*' \) | sort)
		[ -n "$files" ] || { echo "dist: $name has no licence file" >&2 && exit 1; }
		printf '\n======== %s\n\n' "$name"
		echo "$files" | while read -r file; do cat "$file" && echo; done
	done
	printf '\n======== uPlot\n\n'
	cat ui/internal/assets/static/uplot-license.txt
}

for platform in ${PLATFORMS:-linux/amd64 linux/arm64 linux/ppc64le darwin/amd64 darwin/arm64}; do
	export GOOS="${platform%/*}" GOARCH="${platform#*/}"
	name="benchline-$VERSION-$GOOS-$GOARCH"
	folder="$stage/$name"
	echo "building $name"
	mkdir -p "$folder/completions"
	"$GO" build -ldflags "$LDFLAGS" -o "$folder/benchline" ./cmd/benchline
	licences >"$folder/THIRD-PARTY-LICENSES"
	cp -R README.md LICENSE docs "$folder"
	mkdir "$folder/packaging" && cp -R packaging/github-action "$folder/packaging"
	for shell in bash zsh fish; do
		bin/benchline completion $shell >"$folder/completions/benchline.$shell"
	done
	if [ "$GOOS" = linux ]; then
		mkdir "$folder/systemd"
		cp packaging/benchline.service packaging/benchline.env "$folder/systemd"
		for packager in deb rpm; do
			(cd "$folder" && ARCH=$GOARCH nfpm package --config "$root/packaging/nfpm.yaml" --packager $packager --target "$root/dist")
		done
	fi
	tar -czf "dist/$name.tar.gz" -C "$stage" "$name"
done

cd dist
if command -v sha256sum >/dev/null; then sha256sum benchline*; else shasum -a 256 benchline*; fi >SHA256SUMS
