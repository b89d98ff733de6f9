#!/usr/bin/env bash
# Writes an archive for each platform, and their checksums, to dist/. `make dist` runs it.
#
#   scripts/dist.sh VERSION OS/ARCH...
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/.."
version=$1
shift

rm -rf dist
for platform in "$@"; do
	name=bellwether-$version-${platform/\//-}
	mkdir -p "dist/$name/config"
	make --no-print-directory build CGO_ENABLED=0 GOOS="${platform%/*}" GOARCH="${platform#*/}" VERSION="$version" BIN="dist/$name/bin"
	cp config/bellwether.yaml "dist/$name/config/"
	cp -R ./*.md LICENSE* docs deploy "dist/$name/"
	rm "dist/$name"/deploy/*.go
	tar -C dist --owner=0 --group=0 --numeric-owner -czf "dist/$name.tar.gz" "$name"
	rm -r "dist/$name"
done
cd dist
shasum -a 256 -- *.tar.gz | tee SHA256SUMS
